"""From a predictions file to a validation, a result or a comparison."""
