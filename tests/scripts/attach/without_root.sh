# shellcheck shell=bash
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
if grep -qs '[123]' /proc/sys/kernel/yama/ptrace_scope; then ignore "Yama lets only root attach"; fi
cp "$TESTS/specs/servant.rv" .
serve unprivileged ./servant
servant=$(pgrep -P "$started" -x servant || echo "$started")
for backend in inline ptrace; do
    exits 0 unprivileged rvtrace --backend $backend --spec servant.rv --events --pid "$servant" --duration 300ms
    says 'tick.*\('
    is_intact "$servant"
done
dismiss
