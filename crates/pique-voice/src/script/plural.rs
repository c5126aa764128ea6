//! Which form a number takes in a language, by the Unicode CLDR rules.

use intl_pluralrules::{PluralCategory, PluralRuleType, PluralRules};
use unic_langid::LanguageIdentifier;

/// The names that a script gives to the forms.
pub(super) const CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

/// The counting or the ranking rules of one language. With none, every number is `other`.
#[derive(Clone)]
pub(super) struct Rules(Option<PluralRules>);

impl Rules {
    /// The category of a number, given as the player will read it: "1" and "1.5" differ.
    pub fn category(&self, digits: &str) -> &'static str {
        match self.0.as_ref().and_then(|rules| rules.select(digits).ok()) {
            Some(PluralCategory::ZERO) => "zero",
            Some(PluralCategory::ONE) => "one",
            Some(PluralCategory::TWO) => "two",
            Some(PluralCategory::FEW) => "few",
            Some(PluralCategory::MANY) => "many",
            Some(PluralCategory::OTHER) | None => "other",
        }
    }
}

/// The language that a script is written in.
pub(super) struct Language {
    pub cardinal: Rules,
    pub ordinal: Rules,
}

impl Language {
    /// The language of a tag such as `pl` or `pt-PT`, if its plurals are known.
    pub fn tagged(tag: &str) -> Option<Self> {
        let exact: LanguageIdentifier = tag.parse().ok()?;
        let general = LanguageIdentifier::from_parts(exact.language, None, None, &[]);
        let rules =
            |kind| Rules([&exact, &general].into_iter().find_map(|it| PluralRules::create(it.clone(), kind).ok()));
        let language = Self { cardinal: rules(PluralRuleType::CARDINAL), ordinal: rules(PluralRuleType::ORDINAL) };
        language.cardinal.0.is_some().then_some(language)
    }
}

impl Default for Language {
    fn default() -> Self {
        Self::tagged("en").expect("CLDR has rules for English")
    }
}
