"""Start a language folder, and say what it still lacks."""

from scriptgap.authoring.starter.check import LanguageCheck, language_check
from scriptgap.authoring.starter.new import NewLanguage, language_new

__all__ = ["LanguageCheck", "NewLanguage", "language_check", "language_new"]
