import { Link } from "wouter-preact";
import { Form } from "../ui/forms";
import { Card, Heading, type Parent } from "../ui/parts";

/** Asks before a teacher's browser becomes a children's tablet. */
export function HandOver(props: Parent & { back: string; onAgree: () => Promise<void> }) {
  return (
    <main class="page narrow">
      <Heading title="Hand this device to the children?">
        <Link class="button" href={props.back}>
          Stay signed in
        </Link>
      </Heading>
      <Card title="It will show no results">
        <Form submit="Sign out and hand it over" onSubmit={props.onAgree}>
          <p>
            {props.children} Handing it over signs you out here, in every tab, and you will need
            your key to come back.
          </p>
        </Form>
      </Card>
    </main>
  );
}
