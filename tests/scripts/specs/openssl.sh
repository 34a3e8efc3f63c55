# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

mkdir site
seq 20000 >site/numbers
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
    -keyout key.pem -out certificate.pem 2>err
cat key.pem certificate.pem >server.pem
serve server.pem
url=https://127.0.0.1:$(<port)/numbers

passes openssl openssl_transferring curl --silent --fail --cacert "$PWD/certificate.pem" "$url" "$url"
never_says '"property":"openssl_unverified_server"'
# shellcheck disable=SC2016
passes openssl openssl_transferring sh -c 'printf "GET /numbers HTTP/1.0\r\n\r\n" |
    openssl s_client -quiet -ignore_unexpected_eof -CAfile "$0" -connect "$1" 2>log | tail -1' \
    "$PWD/certificate.pem" "127.0.0.1:$(<port)"
prints '^20000$'
passes openssl openssl_transferring /usr/bin/python3 -c '
import ssl, sys, urllib.request
context = ssl.create_default_context(cafile=sys.argv[1])
for _ in range(3):
    print(len(urllib.request.urlopen(sys.argv[2], context=context).read()))' "$PWD/certificate.pem" "$url"
never_says '"property":"openssl_unverified_server"'
