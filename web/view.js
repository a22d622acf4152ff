// What a view is, and what the shell lends it. This file has only types.
//
// A view says which queries a state needs, and draws their results. The shell puts the queries of
// the view and of the timeline in one request, less those that it has already answered, and keeps
// one request in flight. A view is mounted once, and its elements last as long as the page.

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./state.js").Changes} Changes */
/** @typedef {import("./api.js").Query} Query */
/** @typedef {import("./api.js").Status} Status */

/**
 * @typedef {object} View
 * @property {string} name Its value of the state's `view`.
 * @property {string} title
 * @property {boolean} [needsTrace] It has no tab when the source is a profile.
 * @property {boolean} [usesStacks] The measure picker and the stack filters apply to it.
 * @property {boolean} [showsWarnings] Otherwise the shell shows its first query's `warnings`.
 * @property {string[]} [keys] Its own keys of the state, which leave the URL when it is left.
 * @property {[key: string, meaning: string][]} [shortcuts] For the help.
 * @property {(body: HTMLElement, page: Page, toolbar: HTMLElement) => Pane} mount
 *   The body scrolls, and an error covers it. The toolbar is above it, and is never covered.
 */

/**
 * @typedef {object} Pane A mounted view.
 * @property {(state: State, status: Status) => Record<string, Query>} queries
 *   Cheap, and without side effects. The first is shown as the equivalent command.
 * @property {(results: Record<string, any>, update: Update) => void} draw
 *   Called when a result or the state has changed, unless a query that is not optional failed.
 *   A result is the verb's JSON, or its text if it has no JSON.
 * @property {(state: State) => void} [onState] Called at once, before any request is answered.
 * @property {() => void} [repaint] Called when the body's size or the theme has changed. The shell
 *   then calls `queries` again, so they may depend on the size.
 * @property {(event: KeyboardEvent) => boolean} [onKey] Offered the keys that nothing with the
 *   focus has used, before the shell. Returns whether it used the key.
 * @property {(state: State) => Query | null} [command] The equivalent command, if not the first.
 * @property {boolean} [acceptsStale] Also draw results that a newer state has overtaken.
 */

/**
 * @typedef {object} Update
 * @property {State} state
 * @property {Status} status
 * @property {Set<string>} changed The queries whose results are new since the last draw.
 * @property {boolean} isRefresh Only the recording has changed: keep the user's place.
 * @property {Record<string, string>} errors Why optional queries failed. Their results are null.
 */

/**
 * @typedef {object} Page
 * @property {State} state The newest.
 * @property {Status} status
 * @property {(changes: Changes) => void} go A deliberate change, which Back undoes.
 * @property {(changes: Changes) => void} adjust One of many rapid changes, as from a wheel or from
 *   typing. A run of them to the same keys is one entry in the history.
 * @property {(changes: Changes) => string} href The URL that `go` would lead to.
 * @property {(query: Query) => Promise<any>} ask One more result, which is not kept up to date.
 *   Rejects with an Error whose message is for the user.
 * @property {() => void} refresh Calls `queries` again, when they depend on more than the state.
 * @property {(listener: (state: State) => void) => void} watch Calls it now, and at each change.
 */

export {};
