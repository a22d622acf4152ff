//! Threads wait for Rust's locks and for a condition, until the input ends.
use std::io::Read;
use std::sync::{Condvar, Mutex, RwLock};
use std::thread::spawn;

static TABLE: RwLock<u32> = RwLock::new(0);
static TOTAL: Mutex<u32> = Mutex::new(0);
static JOBS: Mutex<u32> = Mutex::new(0);
static JOB_CAME: Condvar = Condvar::new();

#[inline(never)]
fn read_table() {
    assert_eq!(*TABLE.read().unwrap(), 0);
}

#[inline(never)]
fn write_table() {
    *TABLE.write().unwrap() += 1;
}

#[inline(never)]
fn add_up() {
    *TOTAL.lock().unwrap() += 1;
}

#[inline(never)]
fn await_job() {
    *JOB_CAME.wait(JOBS.lock().unwrap()).unwrap() += 1;
}

fn main() {
    // The condition's futex now holds what a contended mutex's does.
    JOB_CAME.notify_one();
    JOB_CAME.notify_one();
    let _held = (TABLE.write(), TOTAL.lock());
    for body in [read_table, write_table, add_up, await_job] {
        spawn(body);
    }
    println!("pid {}", std::process::id());
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    std::process::exit(0);
}
