from mutants import mutants_of


def test_only_code_is_mutated_and_one_place_at_a_time(tmp_path):
    source = tmp_path / "a.cc"
    source.write_text('#if A < 31\nvector<int32_t> v = F("a < b", i < n + 1);  // i - 1\n')
    assert {mutant.key() for mutant in mutants_of(source)} == {
        f'a.cc: vector<int32_t> v = F("a < b", {changed});  // i - 1'
        for changed in ("i <= n + 1", "i < n - 1", "i < n + 0")
    }
