# shellcheck shell=bash
/usr/bin/python3 "$TESTS/scripts/editors/client.py" "$TESTS/../language/tests/diagnostics"

# An editor that goes away, even within a message, ends it.
exits 1 rvtrace lsp </dev/null
exits 1 rvtrace lsp <<<$'Content-Length: 99\r\n\r\n{'
