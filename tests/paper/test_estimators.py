import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score

from tonelark_models import token_baselines
from tonelark_models.hierarchy import COLUMNS, STORED_STEPS, TARGETS, Hierarchy
from tonelark_models.small_cnn import SmallCNN
from tonelark_models.storage import SHIPPED, load_model, save_model
from tonelark_models.token_estimators import HierarchicalSVM, support_vector_machine

LABELS = {"tone": ["1", "2", "3", "4"], "vowel": ["e", "i", "u"], "gender": ["female", "male"]}


def clusters(count=300, spread=0.2):
    rng = np.random.default_rng(0)
    X, y = rng.normal(0, spread, (count, 48)), []
    for target in TARGETS:
        codes = rng.integers(len(LABELS[target]), size=count)
        X[:, COLUMNS[target]] += rng.normal(size=(4, 48))[codes, COLUMNS[target]]
        y.append(np.array(LABELS[target])[codes])
    return X, np.column_stack(y)


class Fixed:
    def __init__(self, *shares):
        self.shares = np.array(shares)

    def probabilities(self, _features, _allowed):
        return self.shares


def votes_of(machines):
    generic = {"gender": Fixed(0.1, 0.9), "vowel": Fixed(0.7, 0.3, 0), "tone": Fixed(1, 0, 0, 0)}
    hierarchy = Hierarchy(LABELS, np.zeros(48), np.ones(48), generic | machines)
    return hierarchy.probabilities(np.zeros(48))


def test_two_unsure_specialists_outvote_a_sure_generic_tone_and_the_vowel_is_weighted():
    votes = votes_of(
        {
            "vowel-for-gender-1": Fixed(0.2, 0.8, 0),
            "tone-for-gender-1": Fixed(0.45, 0.55, 0, 0),
            "tone-for-vowel-0": Fixed(0.45, 0.55, 0, 0),
        }
    )
    assert votes["tone"].argmax() == 1
    assert votes["vowel"] == pytest.approx([0.4, 0.6, 0])


@pytest.mark.parametrize(
    "make",
    [
        HierarchicalSVM,
        token_baselines.one_svm,
        token_baselines.three_svms,
        token_baselines.one_network,
        token_baselines.three_networks,
    ],
)
def test_scikit_learns_own_cross_validation_runs_each_classifier(make):
    X, y = clusters()
    X[::50, -1] = np.nan
    scores = cross_val_score(make(), X, y, groups=np.arange(len(X)) % 2, cv=GroupKFold(2))
    assert scores.mean() > 0.8


@pytest.mark.parametrize("target", ["tone", "gender"])
def test_a_machine_from_arrays_decides_as_libsvm_does(target):
    X, y = clusters(spread=2.5)
    hierarchy = HierarchicalSVM().fit(X, y).hierarchy_
    points = np.rint(hierarchy.standardised(X)[:, COLUMNS[target]] * STORED_STEPS) / STORED_STEPS
    svm = support_vector_machine(target).set_params(decision_function_shape="ovo")
    decisions = svm.fit(points, y[:, TARGETS.index(target)]).decision_function(points)
    for_first = decisions[:, 0] if target == "tone" else -decisions
    first_two = np.arange(len(LABELS[target])) < 2
    shares = np.array([hierarchy.machines[target].probabilities(x, first_two) for x in points])
    assert np.log(shares[:, 0] / shares[:, 1]) / 3 == pytest.approx(for_first, abs=0.02)


def test_a_saved_hierarchy_gives_the_same_probabilities(tmp_path):
    X, y = clusters(spread=2)
    fitted = HierarchicalSVM().fit(X, y).hierarchy_
    save_model(tmp_path, "tokens-paper", *fitted.to_stored())
    stored = load_model(tmp_path)
    loaded = Hierarchy.from_stored(stored.config, stored.arrays)
    for target in TARGETS:
        assert np.array_equal(
            loaded.probabilities(X[0])[target], fitted.probabilities(X[0])[target]
        )


def test_an_inventory_leaves_other_vowels_no_chance():
    X, y = clusters()
    _, vowel, _ = HierarchicalSVM(vowels=["e", "u"]).fit(X, y).predict_proba(X)
    assert not vowel[:, 1].any()
    assert vowel.sum(axis=1) == pytest.approx(1)


def test_a_vowel_that_only_the_other_gender_said_can_still_be_chosen():
    X, y = clusters()
    kept = (y[:, 1] != "i") | (y[:, 2] == "male")
    assert set(HierarchicalSVM(vowels=["i"]).fit(X[kept], y[kept]).predict(X)[:, 1]) == {"i"}


def test_the_cnns_gradients_are_those_of_its_loss():
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(9, 24, 6)), np.arange(9) % 3
    cnn = SmallCNN(channels=4, epochs=1).fit(X, codes)
    cnn.layers_ = [layer.astype(float) for layer in cnn.layers_]

    def loss():
        return -np.log(cnn.predict_proba(X)[np.arange(9), codes]).mean()

    for layer, gradient in zip(cnn.layers_, cnn.gradients(X, codes), strict=True):
        before, nudge = loss(), rng.normal(0, 1e-7, layer.shape)
        layer += nudge
        assert loss() - before == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_cnn_learns_a_rise_from_a_fall():
    rng = np.random.default_rng(0)
    rising = np.arange(120) % 2 == 0
    ridges = np.where(rising[:, None, None], np.eye(24), np.eye(24)[::-1])
    X = (4 * ridges + rng.normal(size=ridges.shape)).astype(np.float32)
    assert SmallCNN().fit(X[:80], rising[:80]).score(X[80:], rising[80:]) > 0.9


def test_serving_the_published_method_does_not_import_scikit_learn():
    program = (
        "import sys, tonelark; tonelark.Analyzer(model='paper').finish();"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_shipped_hierarchy_knows_every_final_in_little_space():
    folder = SHIPPED / "tokens-paper"
    assert len(load_model(folder).config["labels"]["vowel"]) == 37
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1_200_000
