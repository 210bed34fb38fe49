//! Putting off the signals that would end the program.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::flag;
use signal_hook::low_level::emulate_default_handler;

use crate::system;

/// The number of the signal that has come during the deferral, or 0.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_DEFERRING: AtomicBool = AtomicBool::new(false);
/// The signals that another part of the host handles.
static HANDLED_ELSEWHERE: Mutex<Vec<i32>> = Mutex::new(Vec::new());

/// A handler cannot be removed again. So each signal has a switch, and ends the program while that is on.
static SWITCHES: LazyLock<Vec<(i32, Arc<AtomicBool>)>> = LazyLock::new(|| {
    let register = |number: i32| {
        let ends_program = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(number, ends_program.clone()).ok()?;
        flag::register_usize(number, PENDING.clone(), number as usize).ok()?;
        Some((number, ends_program))
    };
    system::ending_signals().into_iter().filter_map(register).collect()
});

pub fn defer() {
    if !IS_DEFERRING.swap(true, SeqCst) {
        PENDING.store(0, SeqCst);
    }
    SWITCHES.iter().for_each(|(_, ends_program)| ends_program.store(false, SeqCst));
}

pub fn is_pending() -> bool {
    IS_DEFERRING.load(SeqCst) && PENDING.load(SeqCst) != 0
}

pub fn resume() {
    if !IS_DEFERRING.swap(false, SeqCst) {
        return;
    }
    let handled = HANDLED_ELSEWHERE.lock().unwrap_or_else(PoisonError::into_inner);
    for (number, ends_program) in SWITCHES.iter().filter(|(number, _)| !handled.contains(number)) {
        ends_program.store(true, SeqCst);
        if PENDING.load(SeqCst) == *number as usize {
            let _ = emulate_default_handler(*number);
        }
    }
}

/// Call this with each signal that gets a handler of its own, which from then on decides what it does.
pub fn handle_elsewhere(numbers: &[i32]) {
    HANDLED_ELSEWHERE.lock().unwrap_or_else(PoisonError::into_inner).extend(numbers);
    defer();
    resume();
}
