//! Lists of seeds, as the command line writes them.

/// The most runs that one experiment may have.
pub(crate) const MAX_RUNS: usize = 10_000_000;

/// Parses seeds and ranges with commas between them. `0..200` leaves out 200, and `0..=200` does not.
pub fn parse_seeds(text: &str) -> Result<Vec<u64>, String> {
    let number = |word: &str| {
        word.trim().parse::<u64>().map_err(|_| format!("`{word}` is not a seed: write `7`, `1,2,5` or `0..200`"))
    };
    let mut seeds = Vec::new();
    for part in text.split(',') {
        let (first, last) = match (part.split_once("..="), part.split_once("..")) {
            (Some((first, last)), _) => (number(first)?, Some(number(last)?)),
            (_, Some((first, end))) => (number(first)?, number(end)?.checked_sub(1)),
            _ => (number(part)?, Some(number(part)?)),
        };
        let last = last.filter(|&last| last >= first).ok_or_else(|| format!("the range `{part}` holds no seed"))?;
        if last - first >= (MAX_RUNS - seeds.len()) as u64 {
            return Err(format!("that is more than the limit of {MAX_RUNS} seeds"));
        }
        seeds.extend(first..=last);
    }
    Ok(seeds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_and_lists_give_their_seeds() {
        assert_eq!(parse_seeds("0..3, 7,9..=10").unwrap(), [0, 1, 2, 7, 9, 10]);
        assert_eq!(parse_seeds("18446744073709551615").unwrap(), [u64::MAX]);
        for wrong in ["", "3..3", "0..0", "5..2", "-1", "a", "1..", "0..=18446744073709551615", "0..10000000,1"] {
            assert!(parse_seeds(wrong).is_err(), "{wrong}");
        }
    }
}
