import { useSignal } from "@preact/signals";
import {
  Archive,
  AudioLines,
  BookOpen,
  KeyRound,
  LogOut,
  type LucideIcon,
  Menu,
  Plus,
  Radio,
} from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { Link, useLocation } from "wouter-preact";
import { identity, isAdmin, isOwner, refreshStudies, signOut, studies } from "./server/identity";
import type { Study } from "./server/types";
import { addStudy } from "./studies/Settings";
import { byName } from "./ui/format";
import { FRESH_SECONDS, useLoad } from "./ui/load";
import { complain } from "./ui/overlays";
import { Brand, Button, type Parent } from "./ui/parts";

/** The sidebar, around every page that is not a recording screen. */
export function Shell({ children }: Parent) {
  const [path] = useLocation();
  const menuOpen = useSignal(false);
  useLoad(refreshStudies, [], FRESH_SECONDS);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    menuOpen.value = false;
    scrollTo(0, 0);
    // Keys then go to the page, not to the link that led to it.
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <div class="shell">
      <header class={menuOpen.value ? "sidebar open" : "sidebar"}>
        <div class="masthead">
          <Link href="/">
            <Brand />
          </Link>
          <Button
            icon={Menu}
            look="quiet"
            label="Menu"
            pressed={menuOpen.value}
            onClick={() => (menuOpen.value = !menuOpen.value)}
          />
        </div>
        <nav aria-label="Main">
          <Place href="/" icon={Radio} name="Live" />
          <Place href="/sessions" icon={Archive} name="All sessions" />
          <Studies kind="class" title="Classes" icon={BookOpen} />
          <Studies kind="study" title="Studies" icon={AudioLines} />
          <div class="last">
            {isAdmin.value && <Place href="/keys" icon={KeyRound} name="Keys" />}
            {!identity.value?.open && (
              <button type="button" onClick={() => signOut().catch(complain)}>
                <LogOut /> Sign out
              </button>
            )}
          </div>
        </nav>
      </header>
      <main ref={main} class="page" tabIndex={-1}>
        {children}
      </main>
    </div>
  );
}

function Place({ href, icon: Icon, name }: { href: string; icon: LucideIcon; name: string }) {
  const [path] = useLocation();
  const here = path === href || path.startsWith(`${href}/`);
  return (
    <Link href={href} aria-current={here ? "page" : undefined}>
      <Icon /> <span>{name}</span>
    </Link>
  );
}

function Studies({ kind, title, icon }: { kind: Study["kind"]; title: string; icon: LucideIcon }) {
  const own = studies.value.filter((study) => study.kind === kind);
  if (!own.length && !isOwner.value) return null;
  return (
    <>
      <p>{title}</p>
      {own
        .sort((a, b) => byName(a.name, b.name))
        .map(({ id, name }) => (
          <Place key={id} href={`/study/${id}`} icon={icon} name={name} />
        ))}
      {isOwner.value && (
        <button type="button" onClick={() => addStudy(kind)}>
          <Plus /> New {kind}
        </button>
      )}
    </>
  );
}
