#!/bin/sh
# Stands around rustc, and keeps what the macros made of the crate.
case " $* " in
*" --crate-name subject "*) RUSTC_BOOTSTRAP=1 "$@" -Zunpretty=expanded >"$OUTSIDE/expanded.rs" ;;
esac
exec "$@"
