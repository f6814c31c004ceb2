import { navigate } from "wouter-preact/use-hash-location";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import { api } from "../server/api";
import { refreshIdentity } from "../server/identity";
import { Form, Input } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Brand, Card, Notice } from "../ui/parts";

async function join(code: string): Promise<void> {
  await api.identity.join(code);
  await refreshIdentity();
  navigate("/", { replace: true });
}

/** With a `code`, from a scanned QR code, it joins at once. */
export function SignIn({ code }: { code?: string }) {
  const scanned = useLoad(async () => code && join(code), [code]);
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
              onSubmit={(entries) => api.identity.signIn(entries.text("key")).then(refreshIdentity)}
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
