//! Each mistake gets one error, at the user's token. `TRYBUILD=overwrite` renews the expected messages.

use std::fs;

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("compile_fail/cases/*.rs");
}

#[test]
fn each_mistake_gets_one_error_in_the_users_file() {
    let cases = fs::read_dir("compile_fail/cases").unwrap().map(|entry| entry.unwrap().path());
    let expected: Vec<_> = cases.filter(|path| path.extension().is_some_and(|ending| ending == "stderr")).collect();
    assert!(expected.len() >= 30);
    for path in expected {
        let text = fs::read_to_string(&path).unwrap();
        let errors: Vec<_> =
            text.lines().zip(text.lines().skip(1)).filter(|(line, _)| line.starts_with("error")).collect();
        assert!(matches!(errors[..], [(_, place)] if place.contains("--> compile_fail/cases/")), "{}", path.display());
    }
}
