//! Chooses the plural form of a number in a language, by the Unicode CLDR rules.

use intl_pluralrules::{PluralCategory, PluralRuleType, PluralRules};
use unic_langid::LanguageIdentifier;

/// The names that a script gives to the forms.
pub(super) const CATEGORIES: [&str; 6] = ["zero", "one", "two", "few", "many", "other"];

/// The cardinal or the ordinal rules of one language. With no rules, every number is `other`.
#[derive(Clone)]
pub(super) struct PluralSelector(Option<PluralRules>);

impl PluralSelector {
    /// Returns the category of a number. The number is given as the player will read it, because "1" and "1.5" have
    /// different categories.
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
    pub cardinal: PluralSelector,
    pub ordinal: PluralSelector,
}

impl Language {
    /// Returns the language with a tag such as `pl` or `pt-PT`, if its plural rules are known.
    pub fn tagged(tag: &str) -> Option<Self> {
        let exact: LanguageIdentifier = tag.parse().ok()?;
        let general = LanguageIdentifier::from_parts(exact.language, None, None, &[]);
        let rules = |kind| {
            PluralSelector([&exact, &general].into_iter().find_map(|it| PluralRules::create(it.clone(), kind).ok()))
        };
        let language = Self { cardinal: rules(PluralRuleType::CARDINAL), ordinal: rules(PluralRuleType::ORDINAL) };
        language.cardinal.0.is_some().then_some(language)
    }
}

impl Default for Language {
    fn default() -> Self {
        Self::tagged("en").expect("CLDR has rules for English")
    }
}
