import { navigate } from "wouter-preact/use-hash-location";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import { api } from "../server/api";
import { Problem } from "../server/http";
import { become } from "../server/identity";
import { Form, Input } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Brand, Card, Notice } from "../ui/parts";
import { HandOver } from "./HandOver";

async function join(code: string, replace = false): Promise<void> {
  await become(api.identity.join(code, replace));
  navigate("/", { replace: true });
}

/** With a `code`, from a scanned QR code, it joins at once, unless that would sign someone out. */
export function SignIn({ code }: { code?: string }) {
  const scanned = useLoad(async () => code && join(code), [code]);
  if (code && scanned.problem instanceof Problem && scanned.problem.code === "signed_in") {
    return (
      <HandOver back="/" onAgree={() => join(code, true)}>
        {scanned.problem.message}
      </HandOver>
    );
  }
  return (
    <main class="stage">
      <div class="centre welcome">
        <h1>
          <Brand />
        </h1>
        <p class="muted">Hears tones and reading as they are spoken.</p>
        {scanned.problem && <Notice kind="problem">{scanned.problem.message}</Notice>}
        <HttpsNotice />
        <div class="halves">
          <Card title="Join a class">
            <Form submit="Join" onSubmit={(entries) => join(entries.text("code"))}>
              <Input
                label="Code"
                name="code"
                required
                autocapitalize="characters"
                spellcheck={false}
                hint="It is on your teacher's screen."
              />
            </Form>
          </Card>
          <Card title="Teachers and researchers">
            <Form
              submit="Sign in"
              onSubmit={(entries) => become(api.identity.signIn(entries.text("key")))}
            >
              <Input
                label="Key"
                name="key"
                type="password"
                required
                autocomplete="current-password"
                hint="Whoever runs Tonelark can make you one."
              />
            </Form>
          </Card>
        </div>
      </div>
    </main>
  );
}
