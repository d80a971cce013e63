(* The ratio of two members' errors. Under both methods it is largest in the pair alone, and there it is
   1 + 2(l − s)/(r + Z), where Z is 2s²/(s + l) for uniform federation and 2s for fine. *)

Require Import Blends.

Section Ratios.
  Variables (method : R -> R -> coalition -> R) (Z : R -> R -> R).
  Let pair_ratio r s l := 1 + 2 * (l - s) / (r + Z s l).

  Hypothesis any_order : forall r, ignores_order (method r).
  Hypothesis error_positive : forall r C n, game r C -> In n C -> 0 < method r n C.
  Hypothesis in_the_pair : forall r s l, 0 < r -> 0 < s <= l ->
    method r s [s; l] / method r l [s; l] = pair_ratio r s l.
  Hypothesis among_others : forall r s l rest, game r (s :: l :: rest) -> s <= l ->
    1 <= method r s (s :: l :: rest) / method r l (s :: l :: rest) <= pair_ratio r s l.
  Hypothesis Z_bounded : forall s l, 0 < s <= l -> 0 <= Z s l <= 2 * s.
  Hypothesis Z_monotone : forall s m l, 0 < s <= m -> m <= l -> Z s l <= Z s m /\ Z s l <= Z m l.

  Lemma errors_compare r C s l : game r C -> In s C -> In l C -> s <= l ->
    method r l C <= method r s C <= pair_ratio r s l * method r l C.
  Proof.
    intros Hgame Hs Hl Hsl. pose proof (error_positive r C l Hgame Hl) as Hpos.
    destruct (Req_dec s l) as [-> | Hne]; [unfold pair_ratio, Rdiv; lra|].
    destruct (take_out_two s l C Hs Hl Hne) as (rest & E). apply game_valid in Hgame. rewrite E in Hgame.
    pose proof (among_others r s l rest Hgame Hsl) as H. rewrite <- !(any_order r _ _ _ E) in H.
    replace (method r s C) with (method r s C / method r l C * method r l C) by (field; lra). nra.
  Qed.

  Lemma ratios_are_bounded : ratio_at_most method (fun c => 2 * c + 1).
  Proof.
    intros r C c a b Hgame Hsizes Ha Hb. rewrite Forall_forall in Hsizes. specialize (Hsizes b Hb).
    pose proof Hgame as (Hr & HC)%game_valid. pose proof (member_positive C a HC Ha).
    pose proof (member_positive C b HC Hb).
    pose proof (error_positive r C b Hgame Hb). assert (0 < c) by nra. destruct (Rle_dec a b) as [Hab | ?].
    - pose proof (errors_compare r C a b Hgame Ha Hb Hab). pose proof (Z_bounded a b ltac:(lra)).
      enough (pair_ratio r a b <= 2 * c + 1) by nra. unfold pair_ratio.
      enough (2 * (b - a) / (r + Z a b) <= 2 * c / 1) by lra. apply div_le_iff; nra.
    - pose proof (errors_compare r C b a Hgame Hb Ha ltac:(lra)). nra.
  Qed.

  Lemma ratios_are_modular : is_modular method.
  Proof.
    split; [|split].
    - intros r s l rest Hgame Hsl. pose proof Hgame as (Hr & _ & ?%Forall_inv). rewrite in_the_pair by easy. auto.
    - intros r s m l Hr Hsm Hml. rewrite !in_the_pair by lra. pose proof (Z_monotone s m l Hsm Hml).
      pose proof (Z_bounded s l ltac:(lra)). split; apply Rplus_le_compat_l, div_le_iff; nra.
    - intros c eps Hc Heps. set (slope := c * (2 + 4 * c)). assert (0 < slope) by (unfold slope; positive).
      exists (Rmin 1 (eps / slope)). split; [apply Rmin_pos; positive|]. intros r s Hr Hs.
      assert (0 < c * r) by positive. pose proof (Rmin_l 1 (eps / slope)). pose proof (Rmin_r 1 (eps / slope)).
      assert (s <= c * r) by nra. assert (Hsmall : s < eps / slope * (c * r)) by nra.
      rewrite in_the_pair by lra. pose proof (Z_bounded s (c * r) ltac:(lra)).
      replace (_ - _) with (- ((2 * s + 2 * c * Z s (c * r)) / (r + Z s (c * r)))) by (unfold pair_ratio; field; lra).
      rewrite Rabs_Ropp, Rabs_pos_eq by (apply div_nonneg; nra).
      replace (eps / slope * (c * r)) with (eps * r / (2 + 4 * c)) in Hsmall by (unfold slope; field; lra).
      replace s with (s / 1) in Hsmall by field. apply cross_lt in Hsmall; try lra.
      replace eps with (eps / 1) by field. apply div_lt_iff; nra.
  Qed.

  Lemma ratios : ratio_at_most method (fun c => 2 * c + 1) /\ is_modular method.
  Proof. split; [apply ratios_are_bounded | apply ratios_are_modular]. Qed.
End Ratios.

Lemma game_of_two r s l rest : game r (s :: l :: rest) -> 0 < r /\ 0 < s /\ 0 < l /\ all_positive rest.
Proof. now intros (? & _ & (? & (? & ?)%Forall_cons_iff)%Forall_cons_iff). Qed.

Lemma pair_is_a_game r s l : 0 < r -> 0 < s <= l -> game r [s; l].
Proof. repeat split; try easy. repeat constructor; lra. Qed.

(** * Uniform *)

Lemma uniform_ratio r s l rest : game r (s :: l :: rest) ->
  let W := (s ^ 2 + squares rest + (s + mass rest) ^ 2) / (s + l + mass rest) in
  uniform r s (s :: l :: rest) / uniform r l (s :: l :: rest) = 1 + 2 * (l - s) / (r + W).
Proof.
  intros (? & ? & ? & ?%sums_bounded)%game_of_two W. unfold uniform, W. rewrite !mass_cons, !squares_cons. field.
  assert (0 < r * (s + l + mass rest)) by positive. repeat split; nra.
Qed.

Lemma uniform_ratios : ratio_at_most uniform (fun c => 2 * c + 1) /\ is_modular uniform.
Proof.
  apply (ratios _ (fun s l => 2 * s ^ 2 / (s + l))); [exact _ | ..].
  - intros r C n (Hr & HC)%game_valid (? & Hn)%member_bounded; [|easy]. pose proof (q_bounded C HC).
    apply (means 1) in Hn; try lra. rewrite uniform_short by easy.
    replace (1 + _) with ((mass C + r + q C - 2 * n) / mass C) by (field; lra). positive.
  - intros r s l Hr Hs. rewrite uniform_ratio by now apply pair_is_a_game. cbn [mass squares sum]. do 3 f_equal.
    field. lra.
  - intros r s l rest Hgame Hsl. rewrite uniform_ratio by easy.
    apply game_of_two in Hgame as (? & ? & ? & ?%sums_bounded). set (W := (s ^ 2 + _ + _) / _).
    assert (0 < 2 * s ^ 2 / (s + l)) by positive.
    assert (2 * s ^ 2 / (s + l) <= W).
    { apply div_le_iff; try lra. assert (0 <= (squares rest + mass rest ^ 2) * (s + l)) by nra.
      assert (0 <= s * l * mass rest) by (apply Rmult_le_pos; nra). lra. }
    assert (0 <= 2 * (l - s) / (r + W)) by (apply div_nonneg; lra).
    split; [lra | apply Rplus_le_compat_l, div_le_iff; nra].
  - intros s l Hs. split; [left; positive|]. replace (2 * s) with (2 * s / 1) by field. apply div_le_iff; nra.
  - intros s m l Hs Hl. split; apply div_le_iff; try lra; [nra|].
    assert (0 <= (m - s) * (s * m + l * (m + s))) by (apply Rmult_le_pos; nra). lra.
Qed.

(** * Fine *)

Lemma fine_positive r C n : game r C -> In n C -> 0 < fine r n C.
Proof.
  intros Hgame Hn. rewrite fine_short by easy. apply game_valid in Hgame as (Hr & HC).
  pose proof (member_positive C n HC Hn). pose proof (precisions_positive r C Hr HC).
  apply Rmult_lt_0_compat, Rplus_lt_0_compat; positive.
Qed.

(* With u = r/(n + r) and P the sum of the precisions, the error is u(P + u)/P. *)
Lemma fine_ratio r s l rest : game r (s :: l :: rest) ->
  let others := sum (precision r) rest in
  fine r s (s :: l :: rest) / fine r l (s :: l :: rest) =
    (2 * l + r + others * (l + r)) / (2 * s + r + others * (s + r)).
Proof.
  intros Hgame others. rewrite !fine_short by auto with datatypes.
  apply game_of_two in Hgame as (Hr & ? & ? & Hothers%(precisions_nonneg r)); [|easy].
  cbn [sum]. fold others in Hothers |- *. rewrite !precision_short by easy.
  assert (0 <= others * (s + r)) by nra. assert (0 <= others * (l + r)) by nra. field. repeat split; nra.
Qed.

Lemma fine_in_the_pair r s l : 0 < r -> 0 < s <= l -> fine r s [s; l] / fine r l [s; l] = 1 + 2 * (l - s) / (r + 2 * s).
Proof. intros. rewrite fine_ratio by now apply pair_is_a_game. simpl. field. lra. Qed.

Lemma fine_among_others r s l rest : game r (s :: l :: rest) -> s <= l ->
  1 <= fine r s (s :: l :: rest) / fine r l (s :: l :: rest) <= 1 + 2 * (l - s) / (r + 2 * s).
Proof.
  intros Hgame Hsl. rewrite fine_ratio by easy.
  apply game_of_two in Hgame as (Hr & ? & ? & Hothers%(precisions_nonneg r)); [|easy].
  replace (1 + _) with ((2 * l + r) / (2 * s + r)) by (field; lra). replace 1 with (1 / 1) by field.
  assert (0 <= sum (precision r) rest * (l - s)) by nra. split; apply div_le_iff; nra.
Qed.

Lemma fine_ratios : ratio_at_most fine (fun c => 2 * c + 1) /\ is_modular fine.
Proof.
  apply (ratios _ (fun s _ => 2 * s)); auto using fine_positive, fine_in_the_pair, fine_among_others;
    [exact _ | intros; lra ..].
Qed.

(** * The theorems *)

Theorem egalitarian_proof : egalitarian.
Proof. split; [apply uniform_ratios | apply fine_ratios]. Qed.

Theorem modular_proof : modular.
Proof. split; [apply uniform_ratios | apply fine_ratios]. Qed.

Lemma modular_approaches method : is_modular method -> ratio_approaches method (fun c => 2 * c + 1).
Proof.
  intros (_ & _ & Hlimit) c lower Hc Hlower.
  destruct (Hlimit c (2 * c + 1 - lower)) as (delta & Hdelta & Hnear); [lra ..|].
  set (s := Rmin c (delta * c / 2)). assert (0 < s) by (apply Rmin_pos; nra).
  assert (s <= c /\ s <= delta * c / 2) by (split; [apply Rmin_l | apply Rmin_r]).
  specialize (Hnear 1 s ltac:(lra) ltac:(lra)). apply Rabs_def2 in Hnear.
  exists 1, [s; c * 1], s, (c * 1). split; [apply pair_is_a_game; lra|].
  split; [repeat apply Forall_cons; auto; lra|]. simpl. repeat split; auto. lra.
Qed.

Theorem egalitarian_tight_proof : egalitarian_tight.
Proof. split; apply modular_approaches, modular_proof. Qed.

Theorem local_proportional_proof : local_proportional.
Proof.
  intros r C a b (_ & HC)%game_valid ?%(member_positive C) ?%(member_positive C); try easy. unfold local. field. lra.
Qed.

Theorem fine_subproportional_proof : fine_subproportional.
Proof.
  intros r C Hgame s l Hs Hl Hsl. pose proof Hgame as (Hr & HC)%game_valid.
  pose proof (member_positive C s HC Hs). pose proof (fine_positive r C l Hgame Hl).
  destruct (errors_compare fine (fun s _ => 2 * s) _ fine_positive fine_among_others r C s l) as (_ & Hle); try easy.
  replace (1 + _) with ((2 * l + r) / (2 * s + r)) in Hle by (field; lra).
  assert ((2 * l + r) / (2 * s + r) <= l / s) by (apply div_le_iff; nra).
  replace (l * fine r l C) with (s * (l / s * fine r l C)) by (field; lra). apply Rmult_le_compat_l; nra.
Qed.

(* With W = N + q − 2l, it needs r + W ≥ 2s. That l is rational gives r(N − l) ≥ lW. *)
Theorem rational_subproportional_proof : rational_subproportional.
Proof.
  intros r C (Hr & HC)%game_valid Hrational s l Hs Hl Hsl. destruct (Req_dec s l) as [-> | Hne]; [lra|].
  specialize (Hrational l Hl). pose proof (member_positive C s HC Hs). pose proof (mass_positive C HC).
  assert (Hsums : s + l <= mass C /\ s ^ 2 + l ^ 2 <= mass C * q C).
  { rewrite <- squares_q by easy. now apply two_members_bounded. }
  rewrite uniform_alone in Hrational by lra. rewrite !uniform_short in * by easy.
  replace (1 + _) with ((mass C + r + q C - 2 * l) / mass C) in Hrational by (field; lra).
  apply cross_le in Hrational; try lra. pose proof (pow2_ge_0 (mass C - l - s)).
  assert (2 * s <= r + mass C + q C - 2 * l) by (apply (Rmult_le_reg_r (mass C - l)); lra).
  apply (at_most_by _ _ ((l - s) * (r + mass C + q C - 2 * l - 2 * s)) (mass C)); [easy | field; lra | nra].
Qed.
