# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A baseline hides no fault that it does not have.
# shellcheck source=tests/scripts/baselines/faults.bash
source "$TESTS/scripts/baselines/faults.bash"
faults -O2
exits 0 rvtrace --save-baseline known -- ./faults inversion split
exits 0 rvtrace --save-baseline latent -- ./faults latent

exits 66 rvtrace --baseline latent -- ./faults inversion
says '1 error; saw' 'latent:2: the entry for `lock_order_latent` \(a then b in forward; b then a in backward\) was not seen'
exits 0 rvtrace --baseline known --strict -- ./faults latent
says '1 known finding'

exits 0 rvtrace --save-baseline carts -- ./faults carts
exits 66 rvtrace --baseline carts -- ./faults carts orders
says '`order.mutex`' '1 error; 1 known finding'

faults -DBACKWARD=other_function
exits 66 rvtrace --baseline known -- ./faults inversion split
says 'in other_function' '1 error; 1 known finding'
faults -DSECOND=c
exits 66 rvtrace --baseline known -- ./faults inversion
faults -DHOLDER=other_holder
exits 66 rvtrace --baseline known -- ./faults split
faults -DTWICE
exits 66 rvtrace --baseline known -- ./faults inversion
says '1 error; 1 known finding' 'known:2: .* allows 1 finding, and this run had 1 more'

# With both options the run is judged by the old file, which then has just what this run found.
exits 66 rvtrace --baseline known --save-baseline known -- ./faults inversion
exits 0 rvtrace --baseline known -- sh -c './faults inversion; ./faults inversion'
never_says 'not seen'
[[ $(wc -l <known) == 2 ]]
grep -q '"count":2' known

# Without symbols, it holds for the same code alone.
faults -s
exits 0 rvtrace --save-baseline stripped -- ./faults inversion
says 'without symbols'
exits 0 rvtrace --baseline stripped -- ./faults inversion
exits 66 rvtrace --baseline stripped -- ./faults wrapped

# With its debug file, the report of a stripped run is judged as any other.
faults -O2
strip faults -o bare
program=./bare every exits 66 rvtrace --format json --output bare.json
exits 0 rvtrace report bare.json --debug faults --strict --baseline "$TESTS/baselines/version_1.baseline"
prints '6 known findings'
