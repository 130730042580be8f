// A browser holds on to a file as it was when chosen, and refuses to send it once it has changed.

/** Empties a field before each choice, or the same path would not count as a change. */
export function keepFileFieldsFresh() {
  for (const choosing of ["click", "drop"]) {
    addEventListener(choosing, ({ target }) => {
      if (target.type === "file") target.value = "";
    });
  }
}

export const filledFileFields = (form) => [...(form?.elements ?? [])].filter((field) => field.files?.length);

/** If a file can no longer be sent, takes it out of its field and says so. */
export async function takeChangedFile(fields) {
  for (const field of fields) {
    const [file] = field.files;
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      field.value = "";
      field.focus();
      return `${file.name} has changed or moved since you chose it. Choose it again: your entries stay.`;
    }
  }
}
