// The shapes that the server sends and takes.

/**
 * @typedef {"xiangqi" | "renju"} GameName
 * @typedef {"red" | "black" | "white"} Side
 * @typedef {"net" | "mcts" | "ab"} EngineKind
 * @typedef {Side | "draw" | "unknown"} RecordedResult
 */

/**
 * A game as the server takes it: whole, because the server keeps none.
 * @typedef {object} Line
 * @property {GameName} game
 * @property {string} [fen] Where it began, if not from the initial position.
 * @property {string[]} moves
 */

/**
 * @typedef {object} Info
 * @property {string} version
 * @property {GameName} game The one to open with.
 * @property {{checkpoint: string, simulations: number, c_puct: number}} defaults
 * @property {{simulations: number, think_ms: number, plies: number, body_bytes: number}} limits
 * @property {boolean} has_runs
 * @property {boolean} has_experience
 */

/**
 * @typedef {object} Checkpoint
 * @property {string} id
 * @property {GameName} game
 * @property {string | null} run
 * @property {string} name
 * @property {number | null} modified In Unix seconds.
 */

/**
 * What the rules say at the end of a line.
 * @typedef {object} Position
 * @property {string} start The FEN that the line began from.
 * @property {string} fen
 * @property {Side} side To move.
 * @property {string[]} legal
 * @property {boolean} in_check
 * @property {boolean} captured By the last move.
 * @property {Side | "draw" | "ongoing"} result
 * @property {string} reason
 * @property {Record<string, string>} [forbidden] Renju's forbidden points, each with its foul.
 * @property {string[]} moves
 * @property {string[]} notation
 */

/**
 * @typedef {object} Engine
 * @property {EngineKind} kind
 * @property {string} [checkpoint]
 * @property {number} [simulations]
 * @property {number} [c_puct]
 * @property {number} [think_ms]
 * @property {boolean} [knowledge]
 */

/**
 * @typedef {object} Reply
 * @property {string} move
 * @property {boolean} from_book
 * @property {number} time_ms
 * @property {number} depth
 * @property {number} nodes
 * @property {{points?: number, win_in?: number, loss_in?: number} | null} score
 */

/**
 * @typedef {{move: string, notation: string, policy: number, visits: number}} Candidate
 * @typedef {{value: number, search_value: number | null, moves: Candidate[]}} Analysis
 * @typedef {{fen?: string, moves: string[], result: RecordedResult, games: number}} Imported
 * @typedef {{id: string, game: GameName, kind: string, counter: string}} Run
 * @typedef {Record<string, unknown>} Row
 * @typedef {{rows: Row[], cursor: string | number, reset: boolean, more: boolean}} MetricsPage
 * @typedef {Line & {result: RecordedResult, reason: string, update: number}} SelfPlayGame
 */

export {};
