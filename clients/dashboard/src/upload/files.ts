/** Files that a person chose or dropped, each with its path from the folder that they gave. */

export type Files = Map<string, File>;

export function chosenFiles(list: FileList | null): Files {
  return new Map([...(list ?? [])].map((file) => [file.webkitRelativePath || file.name, file]));
}

export async function droppedFiles(drop: DataTransfer): Promise<Files> {
  // Both are emptied once the event is over, so they are read before anything is awaited.
  const entries = [...drop.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const loose = chosenFiles(drop.files);
  if (!entries.some(({ isDirectory }) => isDirectory)) return loose;
  return new Map((await Promise.all(entries.map(filesIn))).flat());
}

async function filesIn(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: FileSystemEntry[] = [];
  // Each call gives only a hundred or so.
  for (let before = -1; before < found.length; ) {
    before = found.length;
    found.push(...(await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends))));
  }
  return (await Promise.all(found.map(filesIn))).flat();
}
