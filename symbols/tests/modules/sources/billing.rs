use std::hint::black_box;

pub struct Account {
    balance: i64,
    limits: [u64; 3],
}

mod billing {
    #[inline(always)]
    pub fn charge(who: u32, amount: i64) -> i64 {
        super::sink(who.into(), amount)
    }

    #[inline(always)]
    pub fn tip(percent: i64, amount: i64) -> i64 {
        super::sink(percent, amount)
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
fn sink(left: i64, right: i64) -> i64 {
    black_box(left + right)
}

impl Account {
    #[inline(always)]
    fn lend(&self, amount: i64, days: u32) -> i64 {
        sink(self.balance + amount, days.into())
    }

    #[inline(never)]
    fn note(&mut self, amount: i64, text: &str, last: u8) -> Option<u64> {
        self.balance += amount;
        black_box(self.limits.get(text.len() + usize::from(last)).copied())
    }

    #[inline(never)]
    fn open(balance: i64, rate: f64) -> Self {
        black_box(Self { balance, limits: [rate as u64; 3] })
    }
}

#[inline(never)]
fn refund(_unused: u32, amount: i64) {
    sink(amount, amount);
}

fn main() {
    let one = std::env::args().count() as u32;
    billing::charge(one, -7);
    billing::charge(one, i64::from(one));
    billing::tip(15, i64::from(one));
    Account { balance: one.into(), limits: [0; 3] }.lend(4, one);
    refund(one, black_box(5));
    black_box(Account::open(black_box(1), black_box(2.0)).note(black_box(3), black_box("a"), black_box(1)));
}
