import { api } from "../server/api";
import { identity, refreshIdentity } from "../server/identity";
import type { JoinCode, Study } from "../server/types";
import { Form } from "../ui/forms";
import { complain, openDialog } from "../ui/overlays";
import { OwnerKey } from "./Secret";

const TABLETS = 60;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Asks first where no tablet could use the code, since making one turns keys on for good. */
export function joinTablets(study: Study): void {
  const { protocol, hostname } = new URL(identity.value?.public_url ?? location.href);
  if (protocol === "https:" && !LOOPBACK.includes(hostname)) {
    showCode(study).catch(complain);
    return;
  }
  openDialog(
    "Tablets cannot use this address",
    <Form submit="Make a code anyway" onSubmit={() => showCode(study)}>
      <p>
        They need an HTTPS address on your network. Whoever runs Tonelark will find the steps in its
        manual, under “HTTPS on a school network”.
      </p>
      <p>
        To hear children on this computer, close this and choose <b>Read here</b>.
      </p>
    </Form>,
  );
}

async function showCode(study: Study): Promise<void> {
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
  await refreshIdentity();
}

function Code({ code, url, qr, expires_at }: JoinCode) {
  const until = new Date(expires_at).toLocaleTimeString(undefined, { timeStyle: "short" });
  return (
    <div class="join">
      <img src={qr} alt="QR code that joins a tablet to this class" />
      <div>
        <p>
          Scan this with the tablet's camera. Or open <b>{new URL(url).origin}</b> and type:
        </p>
        <p class="code">{code}</p>
        <small>It works until {until}. A joined tablet can record, but sees no results.</small>
      </div>
    </div>
  );
}
