// The shapes that the server sends and takes.

/**
 * @typedef {"xiangqi" | "renju"} GameName
 * @typedef {"red" | "black" | "white"} Side
 * @typedef {"rung" | "net" | "mcts" | "ab"} EngineKind
 * @typedef {Side | "draw" | "unknown"} RecordedResult
 * @typedef {[name: string, value: string]} Tag
 * @typedef {{result: RecordedResult, tags: Tag[]}} Recorded What a record has besides its moves.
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
 * @property {Record<GameName, number[]>} ladder The Elo of each rung.
 * @property {boolean} has_runs
 * @property {boolean} has_experience
 */

/**
 * @typedef {object} Checkpoint
 * @property {string} id
 * @property {GameName} game
 * @property {boolean} freestyle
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
 * @property {number} [rung]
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
 * What a review makes of one move.
 * @typedef {object} Judgement
 * @property {number} ply From 1.
 * @property {string} move
 * @property {string} notation
 * @property {string} best
 * @property {string[]} line From the best move on.
 * @property {string[]} line_notation
 * @property {number} loss The expected score that the mover gave up.
 * @property {number} before The first side's expected score with the best move.
 * @property {number} after The same with the move played.
 * @property {"inaccuracy" | "mistake" | "blunder" | null} mark
 */

/**
 * @typedef {object} Run
 * @property {string} id Its folder.
 * @property {string} identity Changes when the folder holds another run.
 * @property {GameName} game
 * @property {boolean} freestyle
 * @property {string} kind
 * @property {string} counter
 */

/**
 * A run's metrics in buckets of `stride` rows. A bucket has the place and the value of its last row
 * with the key, and then the range and the total of all its rows.
 * @typedef {"round" | "samples" | "seconds"} Axis
 * @typedef {[round: number | null, samples: number | null, seconds: number | null]} Place
 * @typedef {[...Place, value: number, low: number, high: number, sum: number]} Bucket
 * @typedef {{revision: string, stride: number, series: Record<string, Bucket[]>}} Series
 * @typedef {Record<string, [...Place, value: number] | undefined>} Figures
 */

/**
 * @typedef {{move: string, notation: string, policy: number, visits: number}} Candidate
 * @typedef {{value: number, search_value: number | null, moves: Candidate[]}} Analysis
 * @typedef {{index: number} & (Recorded & {plies: number} | {error: string, code: string})} ImportEntry
 * @typedef {Line & Recorded & {index: number, games: number, entries: ImportEntry[]}} Imported
 * @typedef {Line & {result: RecordedResult, reason: string, update: number}} SelfPlayGame
 */

export {};
