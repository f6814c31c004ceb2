import { Compass, KeyRound, WifiOff } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Link, Route, Router, Switch, useRoute } from "wouter-preact";
import { navigate, useHashLocation } from "wouter-preact/use-hash-location";
import { HandOver } from "./access/HandOver";
import { Keys } from "./access/Keys";
import { SignIn } from "./access/SignIn";
import { Overview } from "./live/Overview";
import { Reader } from "./reader/Reader";
import { Person } from "./report/Person";
import { Review } from "./review/Review";
import { Shell } from "./Shell";
import { api } from "./server/api";
import { LOST_SERVER, persist, reachable } from "./server/http";
import { become, identity, signOut, studies } from "./server/identity";
import type { Study } from "./server/types";
import { Sessions } from "./studies/Sessions";
import { StudyPage } from "./studies/StudyPage";
import { Plan } from "./studio/Plan";
import { SpeakerWindow } from "./studio/SpeakerScreen";
import { Studio } from "./studio/Studio";
import { closeDialog, complain, confirm, Overlays } from "./ui/overlays";
import { Button, Empty, Heading } from "./ui/parts";

export function App() {
  return (
    <Router hook={useHashLocation}>
      {!reachable.value && <LostServer />}
      <Pages />
      <Overlays />
    </Router>
  );
}

function LostServer() {
  // Any answer, even a refusal, takes this banner down.
  useEffect(() => void persist(api.identity.get).catch(() => {}), []);
  return (
    <div class="lost" role="alert">
      <WifiOff /> {LOST_SERVER} This page keeps trying.
    </div>
  );
}

function Pages() {
  const [joining, link] = useRoute("/join/:code");
  // A dialog may hold names or a key, so it goes with the sign-in.
  const role = identity.value?.role;
  useEffect(() => closeDialog, [role]);
  if (joining) return <SignIn code={link.code} />;
  if (identity.value === undefined) return null;
  if (identity.value === null) return <SignIn />;
  if (identity.value.role === "tablet") return <Tablet />;
  if (identity.value.role === "stream") return <WrongKey />;
  return (
    <Switch>
      <Route path="/speaker" component={SpeakerWindow} />
      <Route path="/studio/:id/:list">
        {({ id, list }) => inStudy(id, (study) => <Plan study={study} listId={list} />)}
      </Route>
      <Route path="/run/:id/:run">
        {({ id, run }) => inStudy(id, (study) => <Studio key={run} study={study} runId={run} />)}
      </Route>
      <Route path="/read/:id">
        {({ id }) => inStudy(id, (study) => <ReadHere study={study} />)}
      </Route>
      <Route>
        <Shell>
          <Switch>
            <Route path="/" component={Overview} />
            <Route path="/sessions">
              <Heading title="All sessions" above="Every class and study" />
              <Sessions filter={{}} />
            </Route>
            <Route path="/keys" component={Keys} />
            <Route path="/study/:id/:tab?">
              {({ id, tab }) =>
                inStudy(id, (study) => <StudyPage key={id} study={study} tab={tab} />)
              }
            </Route>
            <Route path="/review/:id">{({ id }) => <Review key={id} id={id} />}</Route>
            <Route path="/person/:id">{({ id }) => <Person key={id} id={id} />}</Route>
            <Route component={NotFound} />
          </Switch>
        </Shell>
      </Route>
    </Switch>
  );
}

function inStudy(id: string, page: (study: Study) => ComponentChildren) {
  const study = studies.value.find((each) => each.id === id);
  return study ? page(study) : <NotFound />;
}

function ReadHere({ study: { id } }: { study: Study }) {
  if (!identity.value?.open) {
    return (
      <HandOver back={`/study/${id}`} onAgree={() => become(api.identity.handOver(id))}>
        Children must not have your sign-in.
      </HandOver>
    );
  }
  async function load() {
    const [study, speakers, passages] = await Promise.all([
      api.studies.get(id),
      api.speakers.list(id),
      api.passages.list(id),
    ]);
    return { study, speakers, passages };
  }
  const exit = (
    <Link class="button quiet" href={`/study/${id}`}>
      Back to the class
    </Link>
  );
  return <Reader load={load} exit={exit} />;
}

function Tablet() {
  const warning = "Coming back takes a new code, or a teacher's key.";
  const leave = () =>
    confirm("Leave the class", warning, () => signOut().then(() => navigate("/")));
  const exit = (
    <Button look="quiet" onClick={leave}>
      Leave the class
    </Button>
  );
  return <Reader load={api.identity.tablet} exit={exit} />;
}

function WrongKey() {
  return (
    <main class="page narrow">
      <Heading title="Tonelark" />
      <Empty icon={KeyRound} title="This key can only send audio">
        <p>It is meant for a recorder or a script. To see results, sign in with another key.</p>
        <Button onClick={() => signOut().catch(complain)}>Sign out</Button>
      </Empty>
    </main>
  );
}

function NotFound() {
  return (
    <>
      <Heading title="Not found" />
      <Empty icon={Compass} title="There is nothing at this address">
        <p>It may have been deleted, or your key may not cover it.</p>
        <Link class="button" href="/">
          Go to the live view
        </Link>
      </Empty>
    </>
  );
}
