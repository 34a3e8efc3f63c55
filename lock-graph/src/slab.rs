//! Values named by 32-bit indices, which keeps the graph's links half the size of pointers.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// Names a value of a [`Slab`] until it is removed.
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn from_index(index: usize) -> Self {
        let number = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        Self(number.expect("the cap on memory keeps indices small"), PhantomData)
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

pub struct Slab<T> {
    slots: Vec<Option<T>>,
    free: Vec<Id<T>>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    #[inline]
    pub fn insert(&mut self, value: T) -> Id<T> {
        let Some(id) = self.free.pop() else {
            self.slots.push(Some(value));
            return Id::from_index(self.slots.len() - 1);
        };
        self.slots[id.index()] = Some(value);
        id
    }

    #[inline]
    pub fn remove(&mut self, id: Id<T>) -> T {
        self.free.push(id);
        self.slots[id.index()].take().expect("a value is removed once")
    }

    pub fn get(&self, id: Id<T>) -> Option<&T> {
        self.slots[id.index()].as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| Some((Id::from_index(index), slot.as_ref()?)))
    }

    /// A `false` for each slot, to be set for the values that [`Self::sweep`] must keep.
    pub fn marks(&self) -> Vec<bool> {
        vec![false; self.slots.len()]
    }

    pub fn sweep(&mut self, marks: &[bool]) {
        for (index, (slot, &marked)) in self.slots.iter_mut().zip(marks).enumerate() {
            if !marked && slot.take().is_some() {
                self.free.push(Id::from_index(index));
            }
        }
    }

    /// The most values that it has held at once.
    pub fn peak(&self) -> usize {
        self.slots.len()
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn bytes(&self) -> usize {
        self.len() * size_of::<Option<T>>()
    }
}

impl<T> Index<Id<T>> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        self.get(id).expect("links to a value go before it does")
    }
}

impl<T> IndexMut<Id<T>> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        self.slots[id.index()].as_mut().expect("links to a value go before it does")
    }
}
