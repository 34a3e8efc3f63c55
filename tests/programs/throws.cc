// Streams, locales, threads, and exceptions that pass through the C++ and C libraries.
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>

static int compare(const void *, const void *) { throw std::runtime_error("from qsort"); }

static std::string work(int n) {
    std::ostringstream out;
    std::map<std::string, double> values{{"half", n / 2.0}};
    int numbers[] = {2, 1};
    try { values.at("third"); } catch (const std::out_of_range &error) { out << error.what(); }
    try { std::stoi("none"); } catch (const std::invalid_argument &error) { out << ' ' << error.what(); }
    try { std::qsort(numbers, 2, sizeof(int), compare); } catch (const std::exception &error) { out << ' ' << error.what(); }
    out << ' ' << values["half"];
    return std::regex_replace(out.str(), std::regex("[aeiou]+"), "_");
}

int main() {
    std::future<std::string> results[8];
    for (int n = 0; n < 8; n++) results[n] = std::async(std::launch::async, work, n);
    for (auto &result : results) std::cout << result.get() << std::endl;
}
