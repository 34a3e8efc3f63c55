//! Tells the class of a lock, and remembers the answers by variable and by site.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use agent::Layout;
use foldhash::HashMap;
use symbols::{Address, Elements, Location, Trail, mentions_lock};

use super::{Class, Sighting, Source};
use crate::report::{Resolver, split_bit};

/// Without DWARF each element of an array is a class of its own. Past this many, the rest of a module's have none.
const MOST_GLOBALS: usize = 1 << 12;

/// What is known of the classes of one module.
#[derive(Default)]
pub struct ModuleClasses {
    /// By address and bit. For an array, only the first element has an entry.
    globals: HashMap<(Address, u64), Arc<Class>>,
    arrays: BTreeMap<Address, Elements>,
    calls: HashMap<(Address, Option<Trail>), Rc<Call>>,
    creations: HashMap<Address, Arc<Class>>,
    open_calls: HashMap<Address, Option<Vec<Address>>>,
}

/// What an address tells of a lock.
enum Global {
    Lock(Option<Arc<Class>>),
    /// It is in an array of bytes, where objects of any type are built.
    Pool(Arc<Class>),
    /// It is in no module.
    Outside,
}

/// What a call tells of the lock that it is given.
#[derive(Clone, Default)]
struct Call {
    member: Option<Arc<Class>>,
    pointer: Option<Arc<Class>>,
    trail: Option<Trail>,
    is_whole: bool,
}

/// Its global, or else its field, what points at it, or where it was made. `None` if none of those is known.
pub fn classify(resolver: &mut Resolver, layout: &Layout, lock: Sighting<'_>) -> Option<Arc<Class>> {
    let pool = match global(resolver, layout, lock.address) {
        Global::Lock(class) => return class,
        Global::Pool(class) => Some(class),
        Global::Outside => None,
    };
    let made = trace(resolver, layout, lock.created_at.as_slice());
    made.member.or_else(|| {
        let taken = trace(resolver, layout, lock.stack);
        let named = taken.member.or(made.pointer).or(taken.pointer).or(pool);
        named.or_else(|| creation(resolver, layout, lock.created_at?, made.is_whole))
    })
}

/// The calls by which a running function has taken the locks that it holds. `None` if that is not certain.
pub fn open_calls(resolver: &mut Resolver, layout: &Layout, frame: u64) -> Option<Vec<u64>> {
    let Some((loaded, at)) = layout.locate(frame) else { return Some(Vec::new()) };
    let (symbolizer, true, known) = resolver.classes(&loaded.module) else { return Some(Vec::new()) };
    let calls = known.open_calls.entry(at).or_insert_with(|| symbolizer.open_calls(at)).as_ref()?;
    Some(calls.iter().map(|call| call.0.wrapping_add(loaded.bias)).collect())
}

fn global(resolver: &mut Resolver, layout: &Layout, lock: u64) -> Global {
    let (word, bit) = split_bit(lock);
    let Some((loaded, at)) = layout.locate(word) else { return Global::Outside };
    let first_element = |array: &Elements| {
        let offset = at.0.checked_sub(array.start.0).filter(|&offset| offset < array.size)?;
        Some((Address(array.start.0 + offset % array.stride), array.stride == 1))
    };
    let found = |class, is_pool| if is_pool { Global::Pool(class) } else { Global::Lock(Some(class)) };
    let known = resolver.classes(&loaded.module).2;
    let element = known.arrays.range(..=at).next_back().and_then(|(_, array)| first_element(array));
    let (first, is_pool) = element.unwrap_or((at, false));
    if let Some(class) = known.globals.get(&(first, bit)) {
        return found(Arc::clone(class), is_pool);
    } else if known.globals.len() == MOST_GLOBALS {
        return Global::Lock(None);
    }
    let name = resolver.data(layout, lock).1;
    let (symbolizer, reads_types, known) = resolver.classes(&loaded.module);
    let (class, array) = match name.map(|name| symbolizer.global_lock(at, &name, reads_types)) {
        Some(lock) => (Class::of(lock.owner), lock.elements),
        None => (Class::called(loaded.module.place(at), Source::Place), None),
    };
    known.arrays.extend(array.map(|array| (array.start, array)));
    let (first, is_pool) = array.as_ref().and_then(first_element).unwrap_or((at, false));
    known.globals.insert((first, bit), Arc::clone(&class));
    found(class, is_pool)
}

/// Goes outwards for as long as each function was given the lock by its caller.
fn trace(resolver: &mut Resolver, layout: &Layout, stack: &[u64]) -> Call {
    let mut found = Call::default();
    for (loaded, at) in stack.iter().map_while(|&address| layout.locate(address)) {
        let (symbolizer, reads_types, known) = resolver.classes(&loaded.module);
        let call = known.calls.entry((at, found.trail.take())).or_insert_with_key(|(_, trail)| {
            let symbols::Traced { member, pointer, trail, is_whole } =
                symbolizer.trace_lock(at, trail.as_ref(), reads_types);
            Rc::new(Call { member: member.map(Class::of), pointer: pointer.map(Class::of), trail, is_whole })
        });
        found = Call { pointer: call.pointer.clone().or(found.pointer), ..Call::clone(call) };
        if found.member.is_some() || found.trail.is_none() {
            break;
        }
    }
    found
}

/// A function is taken for a wrapper if its name says so, or if all that it makes is one bare lock.
fn creation(resolver: &mut Resolver, layout: &Layout, site: u64, is_whole: bool) -> Option<Arc<Class>> {
    let (loaded, at) = layout.locate(site)?;
    let (symbolizer, _, known) = resolver.classes(&loaded.module);
    if let Some(class) = known.creations.get(&at) {
        return Some(Arc::clone(class));
    }
    let others = symbolizer.calls_like(at);
    let mut own_frame = |at: Address| {
        let frames = resolver.frames(layout, &[at.0.wrapping_add(loaded.bias)]);
        frames.into_iter().find(|frame| !frame.library && !frame.name().is_some_and(mentions_lock))
    };
    let frame = own_frame(at);
    let is_vague = frame.as_ref().is_none_or(|frame| {
        let mut others = others.into_iter().filter_map(&mut own_frame);
        is_whole
            && !others
                .any(|it| it.function == frame.function && (it.location.is_err() || it.location != frame.location))
    });
    let name = match frame.as_ref().map(|frame| &frame.location) {
        Some(Ok(Location { file, line, column })) => {
            format!("{}:{line}:{}", file.file_name().unwrap_or_default().to_string_lossy(), column.unwrap_or(1))
        }
        _ => loaded.module.place(at),
    };
    let class = Class::called(name, if is_vague { Source::Wrapper } else { Source::Place });
    resolver.classes(&loaded.module).2.creations.insert(at, Arc::clone(&class));
    Some(class)
}
