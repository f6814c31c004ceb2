import { Copy } from "lucide-preact";
import { complain, tell } from "../ui/overlays";
import { Button, Notice } from "../ui/parts";

export function Secret({ secret, name }: { secret: string; name: string }) {
  const copy = () => navigator.clipboard.writeText(secret).then(() => tell("Copied."), complain);
  return (
    <div class="secret">
      <code>{secret}</code>
      {isSecureContext && <Button icon={Copy} label={`Copy ${name}`} onClick={copy} />}
    </div>
  );
}

/** Shown when the first key or join code turns access control on. */
export function OwnerKey({ secret }: { secret: string }) {
  return (
    <Notice kind="warning">
      <p>
        <b>Tonelark now needs a key, and this one is yours.</b> This browser is signed in with it.
        Save it somewhere safe: it is shown only once.
      </p>
      <Secret secret={secret} name="your own key" />
    </Notice>
  );
}
