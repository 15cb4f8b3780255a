/// ```
/// assert_eq!(sum::sum(2, 3), 5);
/// ```
pub fn sum(left: i32, right: i32) -> i32 {
    left + right
}

#[test]
fn adds_on_another_thread() {
    assert_eq!(std::thread::spawn(|| sum(2, 3)).join().unwrap(), 5);
}
