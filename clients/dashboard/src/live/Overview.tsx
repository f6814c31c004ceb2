import { AudioLines, BookOpen, Radio } from "lucide-preact";
import { isOwner } from "../server/identity";
import { addStudy } from "../studies/Settings";
import { Empty, Heading } from "../ui/parts";
import { Board } from "./Board";

export function Overview() {
  return (
    <>
      <Heading title="Live" above="Every class and study" />
      <Board
        empty={
          <Empty icon={Radio} title="Nobody is speaking just now">
            <p>Readers, speakers and recorders appear here the moment they start.</p>
          </Empty>
        }
      />
      {isOwner.value && (
        <div class="halves">
          <button type="button" class="invitation" onClick={() => addStudy("class")}>
            <BookOpen />
            <b>Hear a class read</b>
            <span>Add a roster, hand out tablets, and see who needs help as they read.</span>
          </button>
          <button type="button" class="invitation" onClick={() => addStudy("study")}>
            <AudioLines />
            <b>Record a tone study</b>
            <span>
              Load a prompt list, and get each syllable cut out and labelled as it is said.
            </span>
          </button>
        </div>
      )}
    </>
  );
}
