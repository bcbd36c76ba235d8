// Few lines that become much code: inlined templates, a lambda, a local class, landing pads.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

int main(int argc, char **argv)
{
    struct Local {
        __attribute__((noinline)) static int square(int x)
        {
            return x * x;
        }
    };
    std::map<std::string, std::regex> patterns;
    std::vector<std::string> words(argv, argv + argc);

    std::sort(words.begin(), words.end(),
              [](auto &a, auto &b) __attribute__((noinline)) { return a.size() < b.size(); });
    patterns[words.front()] = std::regex(words.back());
    return Local::square(argc) +
           int(std::regex_replace(words.front(), patterns[words.front()], "x").size());
}
