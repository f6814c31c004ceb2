import { api } from "../server/api";
import type { JoinCode, Study } from "../server/records";
import { refreshSession } from "../server/session";
import { Form } from "../ui/forms";
import { complain, openDialog } from "../ui/overlays";
import { Notice } from "../ui/parts";
import { OwnerKey } from "./Secret";

const TABLETS = 60;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export async function showJoinCode(study: Study): Promise<void> {
  try {
    const made = await api.studies.joinCode(study.id, TABLETS);
    const show = () => openDialog(`Join ${study.name}`, <Code {...made} />);
    if (made.owner_secret) {
      // Apart from the code, which may be shown to the whole class.
      openDialog(
        "First, save your own key",
        <Form submit="I have saved it" onSubmit={async () => show()}>
          <OwnerKey secret={made.owner_secret} />
        </Form>,
      );
    } else show();
    await refreshSession();
  } catch (error) {
    complain(error as Error);
  }
}

function Code({ code, url, qr, expires_at }: JoinCode) {
  const { origin, protocol, hostname } = new URL(url);
  const until = new Date(expires_at).toLocaleTimeString(undefined, { timeStyle: "short" });
  const local = LOOPBACK.includes(hostname);
  return (
    <div class="stack">
      <div class="join">
        <img src={qr} alt="QR code that joins a tablet to this class" />
        <div>
          <p>
            Scan this with the tablet's camera. Or open <b>{origin}</b> and type:
          </p>
          <p class="code">{code}</p>
          <small>It works until {until}. A joined tablet can record, but sees no results.</small>
        </div>
      </div>
      {(local || protocol !== "https:") && (
        <Notice kind="warning">
          {local
            ? "This address works only on this computer. "
            : "Tablets give their microphone only to HTTPS pages. "}
          For tablets, run Tonelark with <code>--host</code>, <code>--public-url</code> and{" "}
          <code>--tls-cert</code>, or behind an HTTPS proxy.
        </Notice>
      )}
    </div>
  );
}
