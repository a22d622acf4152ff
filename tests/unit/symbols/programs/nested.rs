mod shop {
    pub enum Till {
        Open(u32),
    }

    impl Till {
        #[inline(always)]
        fn total(&self) -> u32 {
            let Till::Open(total) = self;
            unsafe { std::ptr::read_volatile(total) }
        }

        #[inline(never)]
        pub fn pay(&self) -> u32 {
            self.total() * self.total()
        }
    }
}

fn main() {
    std::process::exit(shop::Till::Open(std::process::id()).pay() as i32);
}
