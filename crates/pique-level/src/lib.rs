//! Built-in levels and bodies. Internal to Pique.
