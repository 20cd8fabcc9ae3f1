from tests.soak.verdict import problems_of


def test_random_scenarios_pass_the_audit_and_are_explained():
    found = {seed: problems for seed in range(300) if (problems := problems_of(seed))}
    assert found == {}
