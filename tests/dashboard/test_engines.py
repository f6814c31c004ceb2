from tonelark.synthesis import reading, token_session


def test_the_reader_and_the_studio_work_in_other_browsers(
    site, room, engine, virtual_microphone, tmp_path
):
    site.add(f"studies/{room}/passages", title="A Cat", text="The cat sat on the mat.")
    reading(["The cat sat on the mat."]).write(sentence := tmp_path / "sentence.wav")
    token_session(["yi1"]).write(syllable := tmp_path / "syllable.wav")
    engine.visit(f"{site.url}/#/read/{room}")
    for button in ("Ready for the first reader", "Reader 2", "Start anyway"):
        engine.press(button)
    engine.expect("The cat sat on the mat.")
    virtual_microphone.play(sentence)
    engine.press("Next reader")
    stream = site.only_stream()
    assert (stream["speaker"], stream["totals"]["ending"]) == ("Reader 2", "finished")

    study = site.add("studies", name="Tones", kind="study")["id"]
    prompts = site.http.post("prompt-preview", content="yi1").json()
    script = site.add(f"studies/{study}/scripts", title="List", **prompts)["id"]
    run = site.add(f"studies/{study}/runs", script=script, speaker="S1", compare=["tone"])["id"]
    engine.visit(f"{site.url}/?#/run/{study}/{run}")
    engine.press("Start anyway")
    engine.until("document.querySelector('.prompt')?.textContent")
    virtual_microphone.play(syllable)
    engine.expect("That was the last prompt")
    engine.press("Finish")
    engine.expect("1 of 1 prompt have a good take")
