use itertools::izip;
use rand::RngExt;
use xqrl_arena::jobs::JobError;
use xqrl_arena::{PlayerPool, Searchable};
use xqrl_env::{Batch, End, EnvSpec, Transition, draw_start, share_out};
use xqrl_games::{Seed, Side};
use xqrl_search::Cancel;

use super::{Buffers, Feedback, Opponent};
use crate::{Error, Game};

/// How many starts a game may draw in which the opponent's first move ends it.
const MOST_DRAWS: usize = 100;

/// The games, of either kind. Its callers have checked their arguments.
pub(super) trait AnyGames: Send + Sync {
    fn reseed(&mut self, seed: Seed);
    fn stop_on(&mut self, cancel: Cancel);
    fn restart(&mut self, is_chosen: &[bool]) -> Result<(), Error>;
    fn step(&mut self, actions: &[usize], rows: Vec<Buffers<'_>>) -> Result<Vec<Feedback>, Error>;
    fn observe(&self, is_chosen: &[bool], rows: Vec<Buffers<'_>>);
    fn encode(&self) -> Batch;
    fn pick_actions(&self, choose: &mut dyn FnMut(usize, usize) -> usize) -> Vec<usize>;
    fn is_over(&self) -> &[bool];
    fn game(&self, index: usize) -> Game;
}

pub(super) struct Games<G: Searchable> {
    spec: EnvSpec<G>,
    games: Vec<G>,
    is_over: Vec<bool>,
    opponent: Option<PlayerPool<G>>,
    callers_side: Option<Side>,
    /// The next random choices come from here.
    seed: Seed,
    cancel: Cancel,
}

impl<G: Searchable> Games<G> {
    pub fn new(
        spec: EnvSpec<G>,
        len: usize,
        opponent: Option<Opponent>,
    ) -> Result<Games<G>, Error> {
        let side = |name: &str| {
            let [first, second] = G::SPEC.sides;
            let fault = || format!("`{name}` is no side; there are {first} and {second}");
            G::SPEC.side_named(name).ok_or_else(|| Error::bad_input(fault()))
        };
        let callers_side = opponent.as_ref().and_then(|it| it.callers_side.as_deref());
        let start = |Opponent { player, .. }: &Opponent| {
            PlayerPool::start(player.prepare()?, len).map_err(Error::bad_input)
        };
        Ok(Games {
            callers_side: callers_side.map(side).transpose()?,
            opponent: opponent.as_ref().map(start).transpose()?,
            games: vec![spec.starts[0].clone(); len],
            spec,
            is_over: vec![true; len],
            seed: Seed::new(0),
            cancel: Cancel::default(),
        })
    }

    fn next_seed(&mut self) -> Seed {
        let seed = self.seed.child(0);
        self.seed = self.seed.child(1);
        seed
    }

    /// Plays the slots, marks the games that stop, and writes any rows that are given.
    fn play(
        &mut self,
        slots: &[Option<usize>],
        may_truncate: bool,
        rows: Vec<Option<Buffers<'_>>>,
    ) -> Vec<Feedback> {
        let mut all = vec![Feedback::default(); slots.len()];
        let mut games: Vec<_> =
            izip!(&mut self.games, &mut self.is_over, slots, rows, &mut all).collect();
        share_out(&mut games, |(game, is_over, slot, row, feedback)| {
            let (game, is_over) = (&mut **game, &mut **is_over);
            if let Some(row) = row.as_mut().filter(|row| row.is_current) {
                mark(game, *is_over, row.masks, 0);
            }
            if let Some(slot) = **slot {
                let Transition { reward, end } = self.spec.play(game, slot);
                let reason = if let Some(End::Terminal(it)) = end { Some(it.name()) } else { None };
                let is_truncated = may_truncate && matches!(end, Some(End::Truncated(_)));
                *is_over = reason.is_some() || is_truncated;
                **feedback = Feedback { reward, reason, is_truncated };
            }
            row.iter_mut().for_each(|row| write(game, *is_over, row));
        });
        all
    }

    fn no_rows(&self) -> Vec<Option<Buffers<'static>>> {
        self.games.iter().map(|_| None).collect()
    }

    /// The slot of each game's action, unless the game is over.
    fn slots(&self, actions: &[usize]) -> Result<Vec<Option<usize>>, Error> {
        let mut slots = vec![None; actions.len()];
        let mut games: Vec<_> = izip!(&self.games, &self.is_over, actions, &mut slots).collect();
        share_out(&mut games, |(game, is_over, action, slot)| {
            let legal = if **is_over { &[] } else { game.legal_moves() };
            **slot = legal.iter().position(|&mv| game.action_of(mv) == **action);
        });
        let is_illegal = |&index: &usize| slots[index].is_none() && !self.is_over[index];
        let Some(index) = (0..slots.len()).find(is_illegal) else { return Ok(slots) };
        let (action, fen) = (actions[index], self.games[index].fen());
        Err(Error::bad_input(format!("action {action} is not legal in game {index}, at {fen}")))
    }

    /// The opponent's slots in some of the games, which are over until those are played.
    fn ask_opponent(&mut self, due: &[usize]) -> Result<Vec<Option<usize>>, Error> {
        let seed = self.next_seed();
        let games = &self.games;
        let turns: Vec<_> = due.iter().map(|&it| (&games[it], seed.child(it as u64))).collect();
        let answers = self.opponent.iter().flat_map(|opponent| opponent.play(&turns, &self.cancel));
        due.iter().for_each(|&index| self.is_over[index] = true);
        let mut slots = vec![None; games.len()];
        for (&index, answer) in due.iter().zip(answers) {
            let mv = answer.map_err(JobError::Forfeit).map_err(Error::failed)?;
            slots[index] = games[index].slot_of(mv);
        }
        Ok(slots)
    }
}

impl<G: Searchable> AnyGames for Games<G> {
    fn reseed(&mut self, seed: Seed) {
        self.seed = seed;
        self.opponent.iter().for_each(PlayerPool::forget);
    }

    fn stop_on(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    fn restart(&mut self, is_chosen: &[bool]) -> Result<(), Error> {
        let mut chosen: Vec<_> = (0..is_chosen.len()).filter(|&index| is_chosen[index]).collect();
        for _ in 0..MOST_DRAWS {
            if chosen.is_empty() {
                return Ok(());
            }
            let mut random = self.next_seed().random();
            for &index in &chosen {
                self.games[index] = draw_start(&self.spec.starts, &mut random);
                self.is_over[index] = false;
            }
            if self.opponent.is_some() {
                chosen.retain(|&index| {
                    let mover = self.games[index].side_to_move();
                    self.callers_side.map_or_else(|| random.random(), |side| side != mover)
                });
                let slots = self.ask_opponent(&chosen)?;
                self.play(&slots, false, self.no_rows());
            }
            chosen.retain(|&index| self.is_over[index]);
        }
        Err(Error::bad_input("the opponent's first move ends the game, from every start"))
    }

    fn step(&mut self, actions: &[usize], rows: Vec<Buffers<'_>>) -> Result<Vec<Feedback>, Error> {
        let slots = self.slots(actions)?;
        // By the time of an opponent's reply, the masks are a ply behind.
        let is_direct = self.opponent.is_none();
        let rows = rows
            .into_iter()
            .map(|it| Some(Buffers { is_current: it.is_current && is_direct, ..it }))
            .collect();
        if is_direct {
            return Ok(self.play(&slots, true, rows));
        }
        let mut all = self.play(&slots, false, self.no_rows());
        let due: Vec<_> = (0..all.len()).filter(|&index| !self.is_over[index]).collect();
        let slots = self.ask_opponent(&due)?;
        let replies = self.play(&slots, true, rows);
        for index in due {
            let reward = all[index].reward - replies[index].reward;
            all[index] = Feedback { reward, ..replies[index] };
        }
        Ok(all)
    }

    fn observe(&self, is_chosen: &[bool], rows: Vec<Buffers<'_>>) {
        let rows = rows.into_iter().enumerate();
        let mut chosen: Vec<_> = rows.filter(|&(index, _)| is_chosen[index]).collect();
        share_out(&mut chosen, |(index, row)| {
            write(&self.games[*index], self.is_over[*index], row)
        });
    }

    fn encode(&self) -> Batch {
        Batch::of::<G>(self.spec.encoding, &self.games.iter().map(G::sample).collect::<Vec<_>>())
    }

    fn pick_actions(&self, choose: &mut dyn FnMut(usize, usize) -> usize) -> Vec<usize> {
        let pick = |(index, game): (usize, &G)| {
            let legal = if self.is_over[index] { &[] } else { game.legal_moves() };
            legal.get(choose(index, legal.len())).map_or(0, |&mv| game.action_of(mv))
        };
        self.games.iter().enumerate().map(pick).collect()
    }

    fn is_over(&self) -> &[bool] {
        &self.is_over
    }

    fn game(&self, index: usize) -> Game {
        Game::wrap(self.games[index].clone())
    }
}

/// A mask that is current has been cleared.
fn write<G: Searchable>(game: &G, is_over: bool, row: &mut Buffers<'_>) {
    let Buffers { planes, masks, is_current } = row;
    planes.fill(0);
    game.write_planes(planes);
    if !*is_current {
        masks.fill(0);
    }
    mark(game, is_over, masks, 1);
}

fn mark<G: Searchable>(game: &G, is_over: bool, mask: &mut [u8], value: u8) {
    match is_over {
        true => mask[0] = value,
        false => game.legal_moves().iter().for_each(|&mv| mask[game.action_of(mv)] = value),
    }
}
