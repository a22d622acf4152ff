//! Fills maps in threads, unwinds from a panic, and leaks one large block.
use std::collections::BTreeMap;
use std::thread;

mod store {
    #[inline(never)]
    pub fn reserve() -> &'static mut [u8] {
        vec![1; 16 << 20].leak()
    }
}

fn checksum(seed: usize) -> usize {
    let names: BTreeMap<_, _> = (0..100_000).map(|n| (format!("item-{}", n * seed), n)).collect();
    names.keys().map(String::len).sum()
}

fn main() {
    let threads: Vec<_> = (1..4).map(|seed| thread::spawn(move || checksum(seed))).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
    println!("{}", thread::spawn(|| panic!("on purpose")).join().is_err());
    println!("{}", store::reserve().iter().map(|&byte| byte as usize).sum::<usize>());
}
