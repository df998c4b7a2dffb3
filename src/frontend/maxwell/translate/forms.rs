//! Has the compiler make a quick copy of a handler for each form of a frequent instruction.

/// Calls a handler, which should be inlined. In each usual case, what it does with the form and the rare fields folds
/// away. One more copy takes all other cases.
macro_rules! by_form {
    ($this:ident.$handler:ident($view:ident)) => {
        by_form!($this.$handler($view): 0 1 2 3 4)
    };
    ($this:ident.$handler:ident($view:ident): $($form:literal)*) => {
        $(if let Some(usual) = $view.if_usual::<$form>() {
            $this.$handler(usual)
        } else)* {
            $crate::frontend::maxwell::translate::forms::apart(|| $this.$handler($view))
        }
    };
}
pub(super) use by_form;

#[inline(never)]
pub(super) fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}
