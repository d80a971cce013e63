(* The Optimality paper's lemmas about a coalition and lone players. *)

Require Import Uniform.

Theorem join_equivalence_proof : join_equivalence.
Proof.
  intros r n C (Hr & HC)%game_valid Hn. cbv zeta. unfold gain. rewrite !cost_cons, total_alone by easy.
  pose proof (gain_sign r n C HC Hn). pose proof (saving_sign r n C HC Hn). lra.
Qed.

Theorem swap_proof : swap.
Proof.
  intros r s l C (Hr & HC)%game_valid Hs. rewrite !cost_cons, !total_alone by lra.
  pose proof (total_grows r s l C HC Hs). lra.
Qed.

Theorem monotone_join_proof : monotone_join.
Proof.
  intros r s l C (Hr & HC)%game_valid Hs. unfold gain. pose proof (q_bounded C HC).
  pose proof (gain_sign r s C HC ltac:(lra)). pose proof (gain_sign r l C HC ltac:(lra)).
  enough (0 < appeal r l C -> 0 < appeal r s C) by lra.
  unfold appeal. destruct (Rle_dec r (mass C + q C)); nra.
Qed.

(* With K = N + r + q, a member n would leave if n(K − 2n) > rN. *)
Theorem monotone_leave_proof : monotone_leave.
Proof.
  intros r s l C (Hr & HC)%game_valid Hs Hl Hsl.
  destruct (Req_dec s l) as [-> | Hne]; [easy|].
  pose proof (member_bounded C s HC Hs). pose proof (member_bounded C l HC Hl). pose proof (q_bounded C HC).
  assert (leaves : forall n, 0 < n ->
    uniform r n [n] < uniform r n C <-> 0 < n * (mass C + r + q C - 2 * n) - r * mass C).
  { intros n Hn. apply (difference _ _ _ (n * mass C)); [positive|].
    rewrite uniform_alone, uniform_short by easy. field. lra. }
  rewrite !leaves by lra. intros Hleaves.
  assert (Hsums : s + l <= mass C /\ s ^ 2 + l ^ 2 <= mass C * q C).
  { rewrite <- squares_q by easy. now apply two_members_bounded. }
  (* It is enough that (N + q − 2n)·n/(N − n), which must pass r, is no less for l than for s. *)
  set (N := mass C) in *. set (p := q C) in *.
  assert (Hkey : s * (N + p - 2 * s) * (N - l) <= l * (N + p - 2 * l) * (N - s)).
  { assert (0 <= (N - s - l) ^ 2) by apply pow2_ge_0.
    assert (0 <= (l - s) * (N * (N + p) - 2 * N * (s + l) + 2 * s * l)) by (apply Rmult_le_pos; nra).
    lra. }
  assert (r * (N - s) * (N - l) < s * (N + p - 2 * s) * (N - l)) by (apply Rmult_lt_compat_r; lra).
  apply (Rmult_lt_reg_r (N - s)); lra.
Qed.
