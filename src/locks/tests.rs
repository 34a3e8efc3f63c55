//! Made-up events through the observer, to the JSON that it reports.
