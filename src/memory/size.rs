//! Sizes as people write them. Every unit is a power of 1,024, as for systemd and Docker.

use std::fmt;
use std::str::FromStr;

const UNITS: [&str; 4] = ["K", "M", "G", "T"];

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (digits, unit) =
            text.split_at(text.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(text.len()));
        let no_size = || "write a size such as 64M or 1.5G".to_owned();
        let (number, unit) = (digits.parse::<f64>().map_err(|_| no_size())?, unit.trim_start().to_ascii_uppercase());
        let is_it = |own: &&str| unit.strip_prefix(own).is_some_and(|rest| matches!(rest, "" | "B" | "I" | "IB"));
        let power = match &unit[..] {
            "" => return Err(format!("it needs a unit, as in {digits}M for mebibytes or {digits}B for bytes")),
            "B" => 0,
            _ => 1 + UNITS.iter().position(is_it).ok_or_else(no_size)?,
        };
        let bytes = number * 1024_f64.powi(power as i32);
        if bytes < 2_f64.powi(60) { Ok(Self(bytes as usize)) } else { Err("no machine has so much memory".into()) }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog(1024) as usize).min(UNITS.len());
        let number = (self.0 as f64 / 1024_f64.powi(power as i32) * 10.0).round() / 10.0;
        match power.checked_sub(1) {
            Some(unit) => write!(formatter, "{number} {}iB", UNITS[unit]),
            None => write!(formatter, "{number} B"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_many_spellings() {
        for text in ["64M", "64MiB", "64mb", "64Mi", "64m", " 64 MB ", "65536k", "0.0625G", "67108864B", "64.M"] {
            assert_eq!(text.parse(), Ok(Size(64 << 20)), "{text}");
        }
        assert_eq!("1.5G".parse(), Ok(Size(3 << 29)));
    }

    #[test]
    fn all_else_is_refused() {
        assert!("64".parse::<Size>().unwrap_err().contains("as in 64M"));
        for text in ["", "M", "-64M", "1,5G", "1.2.3M", "64X", "64MM", "1e3M", "inf", "50%", "６４M", "99999999T"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn it_is_shown_in_its_largest_unit() {
        let shown = [0, 1023, 1 << 10, 64 << 20, 3 << 29].map(|bytes| Size(bytes).to_string());
        assert_eq!(shown, ["0 B", "1023 B", "1 KiB", "64 MiB", "1.5 GiB"]);
    }
}
