(* Floors, overheads and excesses: Lemmas 4 and 5 of docs/proofs.md, with r = 1. *)

Require Export Calm Optimum.

Definition floor := sum (fun t => Rmin t 1).
Definition above_one := sum (fun t => t - Rmin t 1).
Definition overhead C := 1 - q C + above_one C.
Definition excess C := total 1 C - 3 / 2 * floor C.

#[export] Instance overhead_proper : Proper (@Permutation R ==> eq) overhead.
Proof. intros A B E. unfold overhead, above_one. now rewrite E. Qed.

Lemma min_cases t : (t <= 1 /\ Rmin t 1 = t) \/ (1 < t /\ Rmin t 1 = 1).
Proof. unfold Rmin. destruct Rle_dec; lra. Qed.

Lemma mass_parts C : mass C = floor C + above_one C.
Proof. unfold mass, floor, above_one. induction C; simpl; lra. Qed.

Lemma above_one_nonneg C : 0 <= above_one C.
Proof. apply sum_nonneg. intros t _. pose proof (min_cases t). lra. Qed.

Lemma above_one_member C t : In t C -> t - 1 <= above_one C.
Proof.
  intros H. eapply Rle_trans, sum_member, H; [|intros y _; pose proof (min_cases y)]; pose proof (min_cases t); lra.
Qed.

Lemma none_above_one C : Forall (fun t => t <= 1) C -> above_one C = 0.
Proof. unfold above_one. induction 1 as [|t]; simpl; [|pose proof (min_cases t)]; lra. Qed.

Lemma small_floor C : all_positive C -> 0 <= floor C /\ (floor C < 1 -> above_one C = 0).
Proof. unfold floor, above_one. induction 1 as [|t]; simpl; [|pose proof (min_cases t)]; lra. Qed.

Lemma total_parts C : valid C -> total 1 C = floor C + overhead C.
Proof. intros. rewrite total_short, mass_parts by easy. unfold overhead. lra. Qed.

Lemma total_at_least_one C : valid C -> 1 <= total 1 C.
Proof. intros H. rewrite total_short by easy. pose proof (q_bounded C H). lra. Qed.

Lemma overhead_nonneg C : valid C -> 0 <= overhead C.
Proof. intros H. destruct (largest_member C H) as (L & ?%above_one_member & _ & ?). unfold overhead. lra. Qed.

Lemma excess_and_overhead C : valid C -> excess C + total 1 C / 2 = 3 / 2 * overhead C.
Proof. intros. unfold excess. rewrite total_parts by easy. lra. Qed.

Lemma light_forms C : valid C -> light C -> overhead C = 1 - q C /\ excess C = 1 - q C - mass C / 2.
Proof.
  unfold light. intros HC Hlight. pose proof (q_bounded C HC). assert (above_one C = 0).
  { apply none_above_one, Forall_forall. intros t (? & Ht)%member_bounded; [|easy]. apply (means (1 / 2)) in Ht; lra. }
  unfold excess, overhead. pose proof (mass_parts C). rewrite total_short by easy. lra.
Qed.

(* A coalition with a member L above 1. Either the others' floors reach 1, or they are all below 1. *)
Lemma with_a_giant C L : valid C -> In L C -> 1 < L ->
  2 <= floor C \/ (floor C = 1 + mass C - L /\ overhead C = L - q C /\ L - q C <= mass C - L).
Proof.
  intros HC HL Hgiant. destruct (member_bounded C L HC HL). destruct (take_out L C HL) as (rest & E).
  assert (Hrest : all_positive rest) by (rewrite E in HC; apply (Forall_inv_tail (proj2 HC))).
  apply small_floor in Hrest. pose proof (min_cases L). pose proof (mass_parts C).
  assert (floor C = 1 + floor rest) by (unfold floor; rewrite E; simpl; lra).
  assert (above_one C = L - 1 + above_one rest) by (unfold above_one; rewrite E; simpl; lra).
  assert (L - q C <= mass C - L) by (pose proof (pow2_ge_0 (mass C - L)); nra).
  unfold overhead. lra.
Qed.

(** * Initial segments *)

(* Any nonempty set of the smallest of these players has an overhead of at least e. *)
Definition segments_owe e players :=
  forall S T, Permutation players (S ++ T) -> valid S -> below S T -> e <= overhead S.

Lemma overhead_of_union A B : valid A -> valid B -> overhead A <= overhead (A ++ B) \/ overhead B <= overhead (A ++ B).
Proof.
  intros HA HB. pose proof (mass_positive A HA). pose proof (mass_positive B HB).
  pose proof (above_one_nonneg A). pose proof (above_one_nonneg B).
  assert (q (A ++ B) * (mass A + mass B) = mass A * q A + mass B * q B) by (rewrite q_app by easy; field; lra).
  unfold overhead, above_one in *. rewrite sum_app. destruct (Rle_dec (q A) (q B)); [right | left]; nra.
Qed.

Lemma segments_owe_app e U V : segments_owe e U -> segments_owe e V -> segments_owe e (U ++ V).
Proof.
  intros HU HV S T (S1 & T1 & S2 & T2 & EU & EV & ES & ET)%refine_cuts HS Hbelow.
  assert (below S1 T1 /\ below S2 T2) as (Hb1 & Hb2).
  { split; intros a b ? ?; apply Hbelow; rewrite ?ES, ?ET; auto with datatypes. }
  rewrite ES in HS |- *. destruct (empty_or_not S1) as [-> | ?]; [eauto|].
  destruct (empty_or_not S2) as [-> | ?]; [rewrite app_nil_r in *; eauto|].
  destruct HS as (_ & (? & ?)%Forall_app).
  destruct (overhead_of_union S1 S2) as [Hle | Hle]; try easy; eapply Rle_trans, Hle; [eapply HU | eapply HV];
    eauto; easy.
Qed.

Lemma segments_owe_concat e P : Forall (segments_owe e) P -> segments_owe e (concat P).
Proof.
  induction 1; [|now apply segments_owe_app]. now intros S T (-> & _)%cut_of_nil ([] & _).
Qed.

(** * Lemma 4 *)

Lemma optimum_pays_an_overhead players O e : valid players -> partition_of players O -> segments_owe e players ->
  floor players + e <= cost 1 O.
Proof.
  intros Hvalid (E & Hnil) Howe. pose proof (sort_permutes players) as Esort. rewrite <- Esort in Hvalid, E.
  pose proof (sort_ascends players) as Hasc.
  destruct (some_segment_is_no_dearer 1 (sort players) O) as (S & T & Ecut & HS & Hle); try easy.
  rewrite Ecut in *. apply ascending_app in Hasc. destruct Hvalid as (_ & (? & ?)%Forall_app).
  rewrite total_parts in Hle by easy. assert (e <= overhead S) by now apply (Howe S T).
  assert (floor T <= count T) by (apply sum_le; intros; apply Rmin_r).
  unfold floor in *. rewrite <- Esort, sum_app. lra.
Qed.

(** * Lemma 5 *)

Lemma rational_segments C e : valid C -> rational (uniform 1) C -> e <= overhead C -> segments_owe e C.
Proof.
  intros HC Hrational He S T E HS Hbelow. apply Rle_trans with (1 := He).
  pose proof (mass_positive C HC). pose proof (q_bounded S HS).
  assert (HT : forall t, In t T -> q S <= t) by (intros; apply q_at_most, Forall_forall; auto).
  set (pull t := 1 * t ^ 2 + - q S * t).
  assert (Epull : sum pull T = mass C * (q C - q S)).
  { unfold pull. rewrite sum_linear. fold (squares T) (mass T). rewrite Rmult_minus_distr_l, <- squares_q by easy.
    rewrite E, squares_app, mass_app, (squares_q S) by easy. lra. }
  assert (Hpull : forall t, In t T -> 0 <= pull t) by (intros t ?%HT; unfold pull; nra).
  assert (mass C * above_one T <= sum pull T).
  { unfold above_one. rewrite <- sum_times. apply sum_le. intros t Ht.
    destruct (min_cases t) as [(_ & ->) | (? & ->)]; [specialize (Hpull t Ht); lra|].
    pose proof (sum_member pull T t Hpull Ht) as Hmember. rewrite Epull in Hmember.
    assert (t < mass C).
    { rewrite E, mass_app. enough (t <= mass T) by lra. apply (sum_member (fun n => n)); [intros ? ?%HT; lra | easy]. }
    specialize (Hrational t ltac:(rewrite E; auto with datatypes)).
    rewrite uniform_alone, uniform_short in Hrational by (easy || lra).
    replace (1 + _) with ((mass C + 1 + q C - 2 * t) / mass C) in Hrational by (field; lra).
    apply cross_le in Hrational; try lra. unfold pull in *.
    assert (mass C * (t * (mass C + 1 + q C - 2 * t)) <= mass C * mass C) by nra.
    assert (t * (1 * t ^ 2 + - q S * t) <= t * (mass C * (q C - q S))) by nra.
    apply (Rmult_le_reg_r (mass C - t)); lra. }
  assert (above_one C = above_one S + above_one T) by (unfold above_one; now rewrite E, sum_app).
  unfold overhead. nra.
Qed.

Lemma rational_overhead C : valid C -> rational (uniform 1) C -> overhead C <= 1.
Proof.
  intros HC Hrational. destruct (smallest_member C HC) as (x & (rest & E)%take_out & Hleast & ?).
  apply Rle_trans with (overhead [x]).
  - apply (rational_segments C _ HC Hrational (Rle_refl _) [x] rest E); [now apply valid_cons|].
    rewrite E, Forall_forall in Hleast. intros a b [<- | []] ?. auto with datatypes.
  - unfold overhead. rewrite q_single by easy. pose proof (min_cases x). cbn. lra.
Qed.

Lemma heavy_excess C : valid C -> rational (uniform 1) C -> ~ light C -> excess C <= 0.
Proof.
  unfold light, excess. intros HC Hrational Hheavy. pose proof (rational_overhead C HC Hrational).
  rewrite total_parts by easy. destruct (largest_member C HC) as (L & HL & Hmost & _). destruct (Rle_dec L 1).
  - assert (above_one C = 0) by (eapply none_above_one, Forall_impl, Hmost; simpl; intros; lra).
    pose proof (mass_parts C). unfold overhead. lra.
  - pose proof (with_a_giant C L HC HL). lra.
Qed.
