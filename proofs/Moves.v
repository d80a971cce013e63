(* Who is welcome, and who wants to move: Lemmas 1 to 3 of docs/proofs.md. Sizes are in units of r, so r = 1. *)

Require Export Uniform.

Definition light C := mass C + 2 * q C < 2.

(* Every member of C strictly gains by t's coming. *)
Definition welcomes r C t := forall m, In m C -> uniform r m (t :: C) < uniform r m C.
Definition stays r x A B := uniform r x A <= uniform r x (x :: B).

(** * Lemma 2: who is welcome *)

Lemma welcomes_if C t : valid C -> 0 < t ->
  (forall m, In m C -> 0 < m -> m ^ 2 <= mass C * q C -> mass C * (t - q C) < (1 + q C - 2 * m) * (mass C + t)) ->
  welcomes 1 C t.
Proof.
  intros HC Ht H m Hm. destruct (member_bounded C m HC Hm) as ((? & ?) & ?). specialize (H m Hm ltac:(lra) ltac:(lra)).
  apply (less_by _ _ ((1 + q C - 2 * m) * (mass C + t) - mass C * (t - q C)) (mass C * (mass C + t) ^ 2 / t));
    [positive | | lra].
  rewrite !uniform_short, q_cons, mass_cons by auto. field. lra.
Qed.

Section Welcomes.
  Variables (C : coalition) (t : R).
  Hypotheses (HC : valid C) (Ht : 0 < t).
  Let bounds := q_bounded C HC.

  Lemma welcome_a : mass C - q C + 2 * t <= 1 -> welcomes 1 C t.
  Proof.
    intros. apply welcomes_if; auto. intros m _ ? Hm. pose proof bounds. apply (means 1) in Hm; try lra.
    assert ((1 - mass C) * (mass C + t) <= (1 + q C - 2 * m) * (mass C + t)) by nra. nra.
  Qed.

  Lemma welcome_b : mass C + 2 * q C + t <= 2 -> welcomes 1 C t.
  Proof.
    intros. apply welcomes_if; auto. intros m _ ? Hm. pose proof bounds. set (N := mass C) in *. set (p := q C) in *.
    assert ((t / 2 + N / 2 + 2 * p - 2 * m) * (N + t) <= (1 + p - 2 * m) * (N + t)) by nra.
    destruct (Rle_dec N t).
    - apply (means (1 / 2)) in Hm; try lra.
      assert (0 <= (N / 2 + 2 * p - 2 * m) * (N + t)) by (apply Rmult_le_pos; lra).
      assert (0 < N * p) by positive. assert (0 <= t * (t - N)) by nra. lra.
    - apply (means (2 / 5)) in Hm; try lra.
      assert (0 <= (2 * N / 5 + 5 * p / 2 - 2 * m) * (N + t)) by (apply Rmult_le_pos; lra).
      assert (0 < p * (N - t)) by positive. pose proof (pow2_ge_0 (N - 2 * t)). pose proof (pow2_ge_0 t). lra.
  Qed.

  Lemma welcome_c : light C -> t <= q C -> welcomes 1 C t.
  Proof.
    unfold light. intros. apply welcomes_if; auto. intros m _ ? Hm. pose proof bounds. apply (means (1 / 2)) in Hm;
      try lra.
    assert (0 < (1 + q C - 2 * m) * (mass C + t)) by positive. nra.
  Qed.

  Lemma welcome_d : light C -> t <= 1 - 3 / 8 * (mass C + 2 * q C) -> welcomes 1 C t.
  Proof.
    intros. destruct (Rle_dec t (q C)); [now apply welcome_c|].
    apply welcomes_if; auto. intros m _ ? Hm. pose proof bounds. apply (means (3 / 8)) in Hm; try lra.
    assert (t - q C <= 1 + q C - 2 * m) by lra. nra.
  Qed.

  Lemma welcome_e : light C -> Forall (fun n => 1 / 4 <= n) C -> t <= 2 / 3 -> welcomes 1 C t.
  Proof.
    intros Hlight Hquarter ?. destruct (Rle_dec t (q C)); [now apply welcome_c|]. unfold light in Hlight.
    apply welcomes_if; auto. intros m Hin ? _. pose proof bounds. pose proof (q_at_least C _ HC Hquarter).
    assert (Hm : m * (m - 1 / 4) <= mass C * (q C - 1 / 4)).
    { replace (mass C * _) with (1 * squares C + (-1 / 4) * mass C) by (rewrite squares_q by easy; lra).
      unfold squares, mass. rewrite <- sum_linear. rewrite Forall_forall in Hquarter.
      eapply Rle_trans, sum_member, Hin; [lra | intros y ?%Hquarter; nra]. }
    set (N := mass C) in *. set (p := q C) in *. apply Rnot_le_lt. intros Hrefused.
    assert (N * (t - p) <= 3 / 4 * (2 / 3 - p) * (N + t)).
    { assert (0 <= (2 / 3 - t) * (4 * N - 2 + 3 * p) \/ 4 * N - 2 + 3 * p < 0) as [|] by nra; nra. }
    assert (1 / 4 + 7 * p / 8 <= m) by nra.
    assert ((1 / 4 + 7 * p / 8) * (7 * p / 8) <= m * (m - 1 / 4)) by nra.
    assert (N * (p - 1 / 4) <= (2 - 2 * p) * (p - 1 / 4)) by nra.
    pose proof (pow2_ge_0 (177 * p - 73)). lra.
  Qed.
End Welcomes.

(** * Lemma 3: someone wants to move *)

Lemma stays_short x A B : valid A -> valid B -> 0 < x -> stays 1 x A B ->
  (mass B + x) * (1 + q A - 2 * x) <= mass A * (1 + q B - 2 * x - x * (q B - x) / (mass B + x)).
Proof.
  intros HA HB Hx. pose proof (mass_positive A HA). pose proof (mass_positive B HB).
  unfold stays. rewrite !uniform_short, mass_cons by auto. intros Hle%Rplus_le_reg_l%cross_le; try lra.
  replace (q (x :: B)) with (q B - x * (q B - x) / (mass B + x)) in Hle by (rewrite q_cons by easy; field; lra). lra.
Qed.

Section NobodyMoves.
  Variables (A B : coalition) (x y : R).
  Hypotheses (HA : valid A) (HB : valid B) (Hx : 0 < x <= q A) (Hy : 0 < y <= q B).
  Hypotheses (Horder : q A <= q B <= 1) (HqA : q A < 1) (x_stays : stays 1 x A B) (y_stays : stays 1 y B A).

  Let h := mass B - mass A.
  Let g := q B - q A.
  Let s := 1 + q A - 2 * x.
  Let D t := mass B * (1 + q A - 2 * t) - mass A * (1 + q B - 2 * t).
  Let boundsA := q_bounded A HA.
  Let boundsB := q_bounded B HB.

  Lemma x_condition : D x + x * s + mass A * x * ((q B - x) / (mass B + x)) <= 0.
  Proof. pose proof (stays_short x A B HA HB (proj1 Hx) x_stays). unfold D, s, Rdiv in *. lra. Qed.

  Lemma D_x_bounded : D x + x * s <= 0 /\ 0 < s.
  Proof.
    pose proof x_condition. pose proof boundsA. pose proof boundsB. split; [|unfold s; lra].
    enough (0 <= mass A * x * ((q B - x) / (mass B + x))) by lra. apply Rmult_le_pos; [nra | apply div_nonneg; lra].
  Qed.

  Lemma B_is_heavier : y <= h.
  Proof.
    pose proof (stays_short y B A HB HA (proj1 Hy) y_stays) as H. pose proof boundsA. pose proof boundsB.
    set (drop := (mass A * (q B - q A) + y * (q B - y)) / (mass A + y)).
    replace (1 + q A - 2 * y - _) with (1 + q B - 2 * y - drop) in H by (unfold drop; field; lra).
    assert (Hdrop : drop * (mass A + y) = mass A * (q B - q A) + y * (q B - y)) by (unfold drop; field; lra).
    assert (0 <= drop) by (apply div_nonneg; nra). unfold h.
    destruct (Rlt_dec 0 (1 + q B - 2 * y)); [nra|].
    assert (0 < mass A * (q B - q A)) by positive. assert (0 < drop) by nra.
    replace (1 + q B - 2 * y) with 0 in H by lra. nra.
  Qed.

  (* A member z of B that stays puts a floor under D. *)
  Lemma floor_under_D z : 0 < z -> stays 1 z B A ->
    exists w, 0 <= w /\ w * (mass A + z) = mass B * z /\ z * (1 + q B - 2 * z) + w * (q A - z) <= D z.
  Proof.
    intros Hz H%stays_short; try easy. pose proof boundsA. pose proof boundsB. exists (mass B * z / (mass A + z)).
    repeat split; [apply div_nonneg; nra | field; lra | unfold D, Rdiv in *; lra].
  Qed.

  Lemma D_slope t : D t = D x - 2 * h * (t - x).
  Proof. unfold D, h. lra. Qed.

  Lemma y_is_smaller : y < x /\ 0 <= D y.
  Proof.
    destruct (floor_under_D y (proj1 Hy) y_stays) as (w & Hw & Ew & Hfloor).
    pose proof B_is_heavier. destruct D_x_bounded. pose proof boundsA. pose proof (D_slope y).
    assert (0 <= y * (1 + q B - 2 * y)) by nra. assert (w <= h) by (unfold h in *; nra). assert (0 < x * s) by positive.
    assert (y < x); [|nra]. apply Rnot_le_lt. intros ?.
    assert (w * (x - y) <= w * (q A - y)) by nra. assert (0 <= (2 * h - w) * (y - x)) by nra. lra.
  Qed.

  Lemma nobody_moves : ~ light B /\ 1 < mass A + 2 * q A + mass B - q B.
  Proof.
    pose proof B_is_heavier. destruct D_x_bounded, y_is_smaller. pose proof boundsA. pose proof (D_slope y).
    pose proof x_condition as Hstay. set (u := (q B - x) / (mass B + x)) in Hstay.
    assert (ED : D x = h * s - mass A * g) by (unfold D, h, s, g; lra).
    assert (0 <= g <= s) by (unfold g, s; lra).
    assert (h + x <= mass A) by (apply (Rmult_le_reg_r s); nra).
    assert (g / (2 * mass A) <= u) by (apply div_le_iff; unfold g, h in *; nra).
    assert (g / 2 <= mass A * u) by (replace (g / 2) with (mass A * (g / (2 * mass A))) by (field; lra); nra).
    assert (0 < h * y) by positive.
    assert (s + mass A * u < 2 * h) by (apply (Rmult_lt_reg_l x); lra).
    assert (s * s < 2 * mass A * g) by nra.
    assert (2 * s < mass A + 2 * g) by (pose proof (pow2_ge_0 (mass A - 2 * g)); nra).
    unfold light, h, g, s in *. lra.
  Qed.

  Lemma a_large_member_moves z : q B <= z <= 1 / 3 -> ~ stays 1 z B A.
  Proof.
    intros Hz (w & Hw & Ew & Hfloor)%floor_under_D; [|lra].
    pose proof B_is_heavier. destruct D_x_bounded. pose proof boundsA. pose proof (D_slope z).
    assert (w <= z + h) by (unfold h in *; nra). assert (0 < x * s) by positive.
    assert (0 <= (z + h - w) * (z - q A)) by nra. assert (0 <= z * (1 + q B + q A - 3 * z)) by nra.
    assert (0 <= h * (z + q A - 2 * x)) by nra. lra.
  Qed.
End NobodyMoves.

(** * Staying in a coalition at all *)

Lemma half_gains_by_joining t C : valid C -> 0 < t <= 1 / 2 -> uniform 1 t (t :: C) < uniform 1 t [t].
Proof. intros HC Ht. pose proof (q_bounded C HC). apply gain_sign; [easy | lra | unfold appeal; nra]. Qed.
