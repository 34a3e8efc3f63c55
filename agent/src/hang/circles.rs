//! The circles among threads that each wait for one other.

use foldhash::HashMap;

use crate::Tid;

/// Each begins with its lowest id, and they are in the order of those.
pub fn among(mut next: HashMap<Tid, Tid>) -> Vec<Vec<Tid>> {
    let mut circles = Vec::new();
    for mut thread in Vec::from_iter(next.keys().copied()) {
        let mut path = Vec::new();
        while let Some(awaited) = next.remove(&thread) {
            path.push(std::mem::replace(&mut thread, awaited));
        }
        if let Some(start) = path.iter().position(|&earlier| earlier == thread) {
            let mut circle = path.split_off(start);
            let lowest = (0..circle.len()).min_by_key(|&place| circle[place].0);
            circle.rotate_left(lowest.unwrap_or(0));
            circles.push(circle);
        }
    }
    circles.sort_by_key(|circle| circle[0].0);
    circles
}

/// Has each of some threads, which wait for nobody that is known, wait for the end of a line of those that wait for it.
pub fn close(next: &mut HashMap<Tid, Tid>, heads: Vec<Tid>, can_be_in_line: impl Fn(Tid) -> bool) {
    if heads.is_empty() {
        return;
    }
    let mut waiters = Vec::from_iter(next.iter().map(|(&from, &to)| (to, from)).filter(|it| can_be_in_line(it.1)));
    waiters.sort_by_key(|&(_, from)| std::cmp::Reverse(from.0));
    let behind = HashMap::from_iter(waiters);
    for head in heads {
        let last = std::iter::successors(behind.get(&head), |thread| behind.get(thread)).take(behind.len()).last();
        next.extend(last.map(|&last| (head, last)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_only_lead_to_a_circle_are_left_out() {
        let next = [(1, 4), (4, 3), (3, 2), (2, 4), (5, 5), (6, 7), (7, 8), (9, 1)];
        let circles = among(next.into_iter().map(|(from, to)| (Tid(from), Tid(to))).collect());
        assert_eq!(circles, [vec![Tid(2), Tid(4), Tid(3)], vec![Tid(5)]]);
    }
}
