//! A child process that talks in lines, and is never left running.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

#[cfg(unix)]
use nix::sys::signal::{SIGKILL, killpg};
use xqrl_search::Forfeit;

use super::output::{LastWords, read_lines};

/// Lines that may wait to be read, before the child is held up.
const BACKLOG: usize = 1024;
/// How long a child has to leave by itself.
const QUIT_TIMEOUT: Duration = Duration::from_millis(200);
/// Where Debian puts engines. It is not on root's path.
const GAMES_FOLDER: &str = "/usr/games";

/// The children that are running, each the leader of a process group.
fn running() -> MutexGuard<'static, BTreeSet<u32>> {
    static GROUPS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every outside engine. For a program that is about to exit without unwinding.
pub fn kill_engines() {
    running().iter().copied().for_each(kill_group);
}

/// The whole group: the child may be a script that started the engine.
fn kill_group(_leader: u32) {
    #[cfg(unix)]
    let _ = killpg(nix::unistd::Pid::from_raw(_leader as i32), SIGKILL);
}

pub(super) struct Process {
    child: Child,
    /// Both pipes have a thread of their own, so that a stuck child can block neither end.
    input: Sender<String>,
    output: Receiver<String>,
    last_words: LastWords,
    /// The thread that reads its standard error.
    listener: JoinHandle<()>,
    /// The command that asks it to leave.
    quit_command: &'static str,
    #[cfg(windows)]
    _job: Option<win32job::Job>,
}

impl Process {
    /// Runs a command line, which is quoted as for a shell unless all of it is a file's name.
    pub fn spawn(line: &str, quit_command: &'static str) -> io::Result<Process> {
        let is_file = Path::new(line).is_file();
        // On Windows a backslash parts folders, and escapes nothing.
        let escaped = if cfg!(windows) { &line.replace('\\', r"\\") } else { line };
        let words = if is_file { Some(vec![line.to_owned()]) } else { shlex::split(escaped) };
        let Some((program, arguments)) = words.as_deref().and_then(<[_]>::split_first) else {
            return Err(io::Error::other("its quotes do not match"));
        };
        let spawn = |program: PathBuf| {
            let mut command = Command::new(program);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            tie_to_this_thread(&mut command);
            command.args(arguments).spawn()
        };
        let spawn_in = |folder| spawn(Path::new(folder).join(program)).ok();
        let elsewhere = |error| [".", GAMES_FOLDER].into_iter().find_map(spawn_in).ok_or(error);
        let mut child = spawn(program.into()).or_else(elsewhere)?;
        running().insert(child.id());
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        let (input, commands) = channel::<String>();
        let (lines, output) = sync_channel(BACKLOG);
        thread::spawn(move || {
            commands.into_iter().try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        thread::spawn(move || read_lines(stdout).try_for_each(|line| lines.send(line)));
        let last_words = LastWords::default();
        let (stderr, heard) = (child.stderr.take().expect("it is piped"), last_words.clone());
        let listener = thread::spawn(move || read_lines(stderr).for_each(|line| heard.add(&line)));
        Ok(Process {
            #[cfg(windows)]
            _job: job_of(&child),
            child,
            input,
            output,
            last_words,
            listener,
            quit_command,
        })
    }

    /// A child that has gone shows when its answer is awaited.
    pub fn send(&self, line: &str) {
        drop(self.input.send(format!("{line}\n")));
    }

    /// The next line, if one comes in time.
    pub fn receive(&mut self, wait: Duration) -> Result<Option<String>, Forfeit> {
        match self.output.recv_timeout(wait) {
            Ok(line) => {
                self.last_words.add(&line);
                Ok(Some(line))
            }
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                let status =
                    self.wait_briefly().unwrap_or_else(|| "it closed its output".to_owned());
                let started = Instant::now();
                while !self.listener.is_finished() && started.elapsed() < QUIT_TIMEOUT {
                    thread::sleep(Duration::from_millis(2));
                }
                Err(Forfeit::Crash(status + &self.last_words.quoted()))
            }
        }
    }

    /// The forfeit of not having answered in this time.
    pub fn hang(&self, time: Duration) -> Forfeit {
        Forfeit::Hang(time, self.last_words.quoted())
    }

    /// The exit status, if the child ends soon.
    fn wait_briefly(&mut self) -> Option<String> {
        let started = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if started.elapsed() < QUIT_TIMEOUT => {
                    thread::sleep(Duration::from_millis(2))
                }
                ended => return ended.ok()?.map(|status| status.to_string()),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.send(self.quit_command);
        self.wait_briefly();
        kill_group(self.child.id());
        running().remove(&self.child.id());
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// Windows ends the child and all that it starts once this is dropped, or we end in any way.
#[cfg(windows)]
fn job_of(child: &Child) -> Option<win32job::Job> {
    use std::os::windows::io::AsRawHandle;
    let mut limits = win32job::ExtendedLimitInfo::new();
    let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close()).ok()?;
    job.assign_process(child.as_raw_handle() as isize).ok().map(|()| job)
}

/// Gives the child a process group of its own and, on Linux, has it killed even if we are.
#[cfg_attr(
    target_os = "linux",
    expect(unsafe_code, reason = "the request must come from the child")
)]
fn tie_to_this_thread(_command: &mut Command) {
    #[cfg(unix)]
    use std::os::unix::process::CommandExt;
    #[cfg(unix)]
    _command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: between fork and exec, the closure makes one system call and allocates nothing.
    unsafe {
        _command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(SIGKILL)?));
    }
}
