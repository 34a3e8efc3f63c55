use fastrand::Rng;
use language::spec::Spec;

use super::{Estimate, Learner, Mismatch, Model, NoEstimate};
use crate::{Monitor, Verdict};

const SPEC: &str = "event open(f)  event read(f)  event close(f)  event tick()
    property files { for each f  match (open(f); read(f)*; close(f))* }";

/// Events, each with a value. `missing` has a count.
type Trace = Vec<(&'static str, u64)>;

fn load(text: &str) -> Spec {
    language::load_text("test.rv", text, &[]).unwrap()
}

fn play(monitor: &mut Monitor, trace: &[(&str, u64)]) {
    for &(name, value) in trace {
        match name {
            "missing" => monitor.allow_for_missing(None, value),
            "tick" => monitor.emit(name, &[]).unwrap(),
            _ => monitor.emit(name, &[value.into()]).unwrap(),
        }
    }
    monitor.finish();
}

fn learn(spec: &Spec, traces: impl Iterator<Item = Trace>) -> Model {
    let learner = Learner::new(spec);
    for trace in traces {
        let mut monitor = Monitor::new(spec).unwrap();
        learner.listen_to(&mut monitor);
        play(&mut monitor, &trace);
    }
    learner.model()
}

fn estimate(spec: &Spec, model: &Model, kept: f64, trace: &[(&str, u64)]) -> Result<Estimate, NoEstimate> {
    let mut monitor = Monitor::new(spec).unwrap();
    monitor.estimate_with(model, kept).unwrap();
    play(&mut monitor, trace);
    assert!(kept == 1.0 || monitor.violations().is_empty());
    monitor.estimates().remove(0)
}

/// No Markov chain: a few workers take turns in bursts, each file gets a number of reads that is chosen in advance, and
/// the long ones are the ones that leak.
fn run(random: &mut Rng) -> Trace {
    let (mut trace, mut jobs, mut files) = (Trace::new(), Vec::<Trace>::new(), 0..random.u64(6..14));
    let workers = random.usize(2..5);
    loop {
        for file in files.by_ref().take(workers - jobs.len()) {
            let reads = if random.u8(..4) == 0 { random.usize(5..9) } else { random.usize(1..3) };
            let mut job = [vec![("open", file)], vec![("read", file); reads]].concat();
            job.extend((reads < 5 || random.u8(..6) > 0).then_some(("close", file)));
            job.extend((random.u8(..40) == 0).then_some(("read", file)));
            jobs.push(job.into_iter().rev().collect());
        }
        if jobs.is_empty() {
            return trace;
        }
        let job = random.usize(..jobs.len());
        (0..random.u8(1..4)).for_each(|_| trace.extend(jobs[job].pop()));
        trace.extend(random.bool().then_some(("tick", 0)));
        jobs.retain(|job| !job.is_empty());
    }
}

fn with_gaps(mut trace: Trace, random: &mut Rng) -> Trace {
    let half = trace.len() / 2;
    for part in [half..trace.len(), 0..half] {
        let length = random.usize(1..=part.len() * 2 / 3);
        let start = random.usize(part.start..=part.end - length);
        trace.splice(start..start + length, [("missing", length as u64)]);
    }
    trace
}

/// Prints the reliability by fifths, and holds it and the Brier score to their bounds.
fn calibrate(kept: f64, damage: impl Fn(Trace, &mut Rng) -> Trace) {
    let runs = 300;
    let (spec, mut random) = (load(SPEC), Rng::with_seed(7));
    let model = learn(&spec, (0..300).map(|_| run(&mut random)));
    let (mut bins, mut squares) = ([[0.0; 3]; 5], 0.0);
    for _ in 0..runs {
        let (trace, mut whole) = (run(&mut random), Monitor::new(&spec).unwrap());
        play(&mut whole, &trace);
        let held = f64::from(u8::from(whole.verdicts()[0] == Verdict::True));
        let chance = estimate(&spec, &model, kept, &damage(trace, &mut random)).unwrap().probability;
        bins[((chance * 5.0) as usize).min(4)].iter_mut().zip([1.0, chance, held]).for_each(|(sum, it)| *sum += it);
        squares += (chance - held).powi(2);
    }
    let base = bins.iter().map(|bin| bin[2]).sum::<f64>() / f64::from(runs);
    let (brier, of_base) = (squares / f64::from(runs), base * (1.0 - base));
    println!("kept {kept}: Brier score {brier:.3}, and {of_base:.3} for the base rate {base:.2}");
    let bins = bins.into_iter().filter(|bin| bin[0] > 0.0).map(|[runs, said, held]| (runs, said / runs, held / runs));
    bins.clone().for_each(|(runs, said, held)| println!("  {runs} runs: estimated {said:.2}, held {held:.2}"));
    for (runs, said, held) in bins {
        assert!((said - held).abs() < 0.05 + 2.5 * (said * (1.0 - said) / runs).sqrt(), "{said} against {held}");
    }
    assert!(brier < 0.9 * of_base);
}

#[test]
fn is_calibrated_across_gaps() {
    calibrate(1.0, with_gaps);
}

#[test]
fn is_calibrated_on_samples() {
    calibrate(0.7, |trace, random| trace.into_iter().filter(|_| random.f64() < 0.7).collect());
}

#[test]
fn a_whole_trace_has_its_verdict_and_a_longer_gap_hides_more() {
    let (spec, mut random) = (load(SPEC), Rng::with_seed(1));
    let model = learn(&spec, (0..100).map(|_| run(&mut random)));
    let of = |trace: &[_]| estimate(&spec, &model, 1.0, trace).unwrap();
    assert_eq!(of(&[("open", 1), ("close", 1)]).probability, 1.0);
    assert_eq!(of(&[("open", 1), ("read", 1)]).probability, 0.0);
    let [short, long, endless] = [5, 500, u64::MAX].map(|events| of(&[("open", 1), ("missing", events)]));
    assert!(short.unseen > 0.9 && long.unseen < 0.1 && endless.probability == 0.0, "{short:?} {long:?} {endless:?}");
    assert_eq!(short.least_likely[0].0[0].value.to_string(), "1");
}

#[test]
fn an_event_of_the_parent_reaches_its_children() {
    let spec = load(
        "event make(m, i)  event update(m)  event advance(i)
         property fresh { for each m, i  never make(m, i); any*; update(m); any*; advance(i) }",
    );
    let feed = |monitor: &mut Monitor, it: u64, story: &str| {
        monitor.emit("make", &[1.into(), it.into()]).unwrap();
        story.chars().for_each(|letter| match letter {
            'u' => monitor.emit("update", &[1.into()]).unwrap(),
            'a' => monitor.emit("advance", &[it.into()]).unwrap(),
            _ => monitor.allow_for_missing(None, 1),
        });
        monitor.finish();
    };
    let learner = Learner::new(&spec);
    for (it, story) in (0..40).zip(["aaa", "aaa", "aaa", "aua"].into_iter().cycle()) {
        let mut monitor = Monitor::new(&spec).unwrap();
        learner.listen_to(&mut monitor);
        feed(&mut monitor, it, story);
    }
    let [clean, doubtful, stale] = ["aaa", "a?a", "aua"].map(|story| {
        let mut monitor = Monitor::new(&spec).unwrap();
        monitor.estimate_with(&learner.model(), 1.0).unwrap();
        feed(&mut monitor, 7, story);
        monitor.estimates().remove(0).unwrap().probability
    });
    assert!(clean == 1.0 && stale == 0.0 && (0.4..0.9).contains(&doubtful), "{doubtful}");
}

#[test]
fn a_model_fits_the_same_property_however_it_is_written_and_no_other() {
    let model = learn(&load(SPEC), (0..20).map(|seed| run(&mut Rng::with_seed(seed))));
    let with =
        |body: &str| load(&format!("event close(f)  event read(f)  event open(f)  event tick()  property {body}"));
    let machine = with(
        "files { for each x  state shut { open(x) -> busy }  pending state busy { close(x) -> shut  read(x) -> busy } }",
    );
    let trace = [("open", 1), ("missing", 9), ("read", 2), ("close", 2)];
    let [one, other] = [load(SPEC), machine].map(|spec| estimate(&spec, &model, 1.0, &trace).unwrap().probability);
    assert!((one - other).abs() < 1e-9 && one < 1.0);

    let refusal = |body| Monitor::new(&with(body)).unwrap().estimate_with(&model, 1.0).unwrap_err();
    assert_eq!(
        refusal("files { for each f  match (open(f); read(f)+; close(f))* }"),
        Mismatch::Differs("files".into())
    );
    assert_eq!(refusal("other { never tick() }"), Mismatch::Lacks("other".into()));
    let guarded = with("files { state one { read(n) if n > 1 -> one } }");
    assert_eq!(estimate(&guarded, &model, 1.0, &[]), Err(NoEstimate::NoAutomaton));
}
