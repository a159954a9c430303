// Keeps what the user has typed or attached. A browser may refuse any of it, and the page works on without.

/**
 * Saves a text at once, so that it survives even a reload in the same instant. An empty one is removed.
 * @param {Storage} storage
 * @param {string} key
 * @param {string} text
 */
export function saveText(storage, key, text) {
  try {
    if (text) storage.setItem(key, text);
    else storage.removeItem(key);
  } catch {
    // The storage is full.
  }
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * @param {IDBTransactionMode} mode
 * @returns {Promise<IDBObjectStore>}
 */
async function store(mode) {
  if (!database) {
    const opening = indexedDB.open("rein", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("attachments");
    database = outcome(opening);
  }
  return (await database).transaction("attachments", mode).objectStore("attachments");
}

/** @import { Attachment } from "../protocol.js" */

/**
 * Attachments are too large for localStorage.
 * @param {string} key
 * @param {Attachment[]} attachments
 */
export async function saveAttachments(key, attachments) {
  try {
    const shelf = await store("readwrite");
    await (attachments.length ? outcome(shelf.put(attachments, key)) : outcome(shelf.delete(key)));
  } catch {
    // They last as long as the tab.
  }
}

/**
 * @param {string} key
 * @returns {Promise<Attachment[]>}
 */
export async function savedAttachments(key) {
  try {
    return (await outcome((await store("readonly")).get(key))) ?? [];
  } catch {
    return [];
  }
}
