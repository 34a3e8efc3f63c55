# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

git init --quiet site
seq 20000 >site/numbers
git -C site add numbers
git -C site -c user.name=test -c user.email=test@example.org commit --quiet --message numbers
git -C site update-server-info
serve
url=http://127.0.0.1:$(<port)

passes curl curl_added curl --silent --fail --parallel --header 'Accept: */*' --output 'copy#1' "$url/numbers?[1-5]"
passes curl curl_headers_set git clone --quiet "$url/.git" copy
passes curl curl_transferring /usr/bin/python3 -c '
import pycurl, sys
for n in range(3):
    easy = pycurl.Curl()
    easy.setopt(pycurl.URL, sys.argv[1])
    for m in range(2):
        easy.setopt(pycurl.HTTPHEADER, [f"Round: {n} {m}"])
        print(len(easy.perform_rb()))
    easy.close()' "$url/numbers"
