/// The threads that step and encode the games.
pub enum Workers {
    /// The calling thread.
    Inline,
    /// The process's pool, which the CPU's nets use too.
    Shared,
    /// A pool of their own.
    Own(rayon::ThreadPool),
}

impl Workers {
    /// Runs `background` on the workers while the calling thread runs `foreground`, which stays
    /// there because LibTorch keeps its handles and tuning by thread.
    pub fn overlap<T>(
        &self,
        background: impl FnOnce() + Send,
        foreground: impl FnOnce() -> T,
    ) -> T {
        match self {
            Workers::Inline => {
                background();
                foreground()
            }
            Workers::Shared => rayon::in_place_scope(|scope| {
                scope.spawn(|_| background());
                foreground()
            }),
            Workers::Own(pool) => pool.in_place_scope(|scope| {
                scope.spawn(|_| background());
                foreground()
            }),
        }
    }
}
