// Keeps what is being written in this browser. IndexedDB has room for a bot's data files, which localStorage has not.

const STORE = "drafts";

const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** `onFailure` is called whenever the browser refuses to keep a draft. */
export async function openDraft(key, onFailure) {
  const opening = indexedDB.open("botyard");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await resultOf(opening).catch(onFailure);

  function write(change) {
    if (!database) return undefined;
    const transaction = database.transaction(STORE, "readwrite");
    change(transaction.objectStore(STORE));
    // Committing at once keeps a change that is made just before the page is left.
    transaction.commit();
    return new Promise((resolve) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => resolve(onFailure());
    });
  }

  return {
    kept: database && (await resultOf(database.transaction(STORE).objectStore(STORE).get(key))),
    save: (draft) => write((store) => store.put(draft, key)),
    discard: () => write((store) => store.delete(key)),
  };
}
